//go:build e2e && multihost

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// Here the provider is a pod, and Cluster API is on another network than the overlay.
func TestSeveralHostsUnderClusterctl(t *testing.T) {
	buildProbeImage(t)
	useNewTestbed(t, "hosts")
	g, c, registry := NewWithT(t), newCluster(t, "wide"), freePort(t)
	c.management.run(t, "create", "secret", "generic", "second", "--from-file", filepath.Join(bin, "hosts", "2"))
	c.management.run(t, "create", "secret", "generic", "third", "--from-file", filepath.Join(bin, "hosts", "3"))
	c.management.apply(t, withVariables(c.generate(t, 1, 3, "--flavor", "development"),
		variable("dockerNetwork", `"hosts"`),
		variable("registries", fmt.Sprintf(`{"local":{"hostPort":%d}}`, registry)),
		variable("engines", fmt.Sprintf(`[{"failureDomain":"fd2","host":%q,"secret":"second"},{"failureDomain":"fd3","host":%q,"secret":"third"}]`, secondHost, thirdHost))))

	// No host reaches the endpoint on an overlay.
	u := newUser(t)
	g.Eventually(c.management.get("{.metadata.name}", "secret/wide-kubeconfig")).ShouldNot(BeEmpty())
	z := zoned{cluster: c}
	c.workload = kubectl{"--request-timeout", "20s", "--kubeconfig", u.save(t, "kubeconfig", "wide", "--management-kubeconfig", c.plane.kubeconfig, "--namespace", c.namespace)}
	g.Eventually(c.workload.get("{.items[*]"+nodeReadiness+"}", "nodes")).Should(Equal("True True True True"))
	c.awaitMachines(t, 4)
	for i, zone := range zones {
		g.Expect(nodesOnHost(t, i+1)).To(And(Not(BeEmpty()), ConsistOf(z.nodesIn(t, zone, ""))))
	}

	c.workload.runWeb(t, push(t, registry), 3)
	c.workload.expectPodsToEcho(t)
	_, hostPort := c.workload.webAddresses(t)
	expectWeb(t, "127.0.0.1", hostPort)

	c.delete(t)
	expectHostsEmpty(t)
}
