//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestMove(t *testing.T) {
	buildProbeImage(t)
	u, published, registry := newUser(t), freePort(t), freePort(t)
	embedded, stock := u.plane(t), stockPlane()
	c := embedded.newCluster(t, "nomad")
	t.Setenv("ON_DELETE_MACHINE_COUNT", "0")
	c.management.run(t, "create", "secret", "generic", "logins", "--from-literal", `.dockerconfigjson={"auths":{"private.invalid":{"username":"me","password":"nomadic"}}}`)
	c.management.run(t, "label", "secret", "logins", "clusterctl.cluster.x-k8s.io/move=")
	c.management.apply(t, withVariables(c.generate(t, 1, 0, "--flavor", "rollouts"),
		variable("publishedPorts", fmt.Sprintf(`[{"hostPort":%d,"nodePort":30080}]`, published)),
		variable("registries", fmt.Sprintf(`{"local":{"hostPort":%d},"credentialsSecret":"logins"}`, registry))))
	c.awaitNodes(t, 2)
	image := push(t, registry)
	c.workload.runWeb(t, image, 1)
	_, hostPort := c.workload.webAddresses(t)

	for i, trip := range []struct {
		name     string
		from, to plane
	}{{"to stock Cluster API", embedded, stock}, {"back to the embedded plane", stock, embedded}} {
		phase(t, trip.name, func(t *testing.T, g *WithT) {
			c.awaitMachines(t, 2+i)
			started := c.starts(t)
			clusterctl(t, "move", "--namespace", c.namespace, "--kubeconfig", trip.from.kubeconfig, "--to-kubeconfig", trip.to.kubeconfig)
			g.Expect(c.management.value(t, "{.items}", "clusters,dockermachines,dockermachinepools")).To(Equal("[]"))
			c.manageFrom(trip.to)
			c.awaitMachines(t, 2+i)
			u.run(t, "prune", "--yes")
			g.Expect(c.starts(t)).To(Equal(started))

			// The new plane is in charge.
			c.set(t, rolling+"/replicas", []string{"1", "2"}[i])
			c.awaitNodes(t, 3+i)
			for _, worker := range c.containers(t, "worker") {
				docker(t, "exec", worker, "crictl", "pull", image)
				docker(t, "exec", worker, "grep", "--quiet", "nomadic", "/etc/containerd/config.toml")
			}
			docker(t, "rm", "--force", helpers(t, "service")[0], helpers(t, "published-ports")[0])
			expectWeb(t, "127.0.0.1", hostPort)
			expectWeb(t, "127.0.0.1", published)
		})
	}
	kubectl{}.run(t, "delete", "namespace", c.namespace, "--wait=false")
}
