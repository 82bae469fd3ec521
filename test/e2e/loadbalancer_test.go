//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestLoadBalancer(t *testing.T) {
	c := newCluster(t, "balance")
	const haproxy, dockerCluster = "balance-lb", "dockercluster/balance"
	c.management.apply(t, c.generate(t, 3, 0))
	c.awaitNodes(t, 3)
	NewWithT(t).Eventually(c.management.get("{.status.availableReplicas}", "kubeadmcontrolplane/balance-control-plane")).Should(Equal("3"))
	loaded := func() (string, error) {
		return try("", "docker", "cp", haproxy+":/usr/local/etc/haproxy/haproxy.cfg.loaded", "-")
	}

	phase(t, "a frozen member is out within 3 s", func(t *testing.T, g *WithT) {
		// Each in turn, so that one of them is etcd's leader.
		for _, member := range c.containers(t, "control-plane") {
			docker(t, "pause", member)
			time.Sleep(3 * time.Second)
			request := c.requester(t, "/version", 2*time.Second)
			var errs []error
			for range 12 {
				errs = append(errs, request())
			}
			docker(t, "unpause", member)
			g.Expect(errs).To(HaveEach(Succeed()))
			g.Eventually(c.requester(t, "/readyz", 2*time.Second)).WithPolling(200 * time.Millisecond).MustPassRepeatedly(20).Should(Succeed())
		}
	})

	phase(t, "S20 a removed load balancer returns as it was", func(t *testing.T, g *WithT) {
		ports := docker(t, "port", haproxy)
		docker(t, "rm", "--force", haproxy)
		g.Eventually(c.requester(t, "/version", time.Second)).WithPolling(100 * time.Millisecond).Should(Succeed())
		g.Expect(docker(t, "port", haproxy)).To(Equal(ports))
		for _, member := range c.containers(t, "control-plane") {
			g.Expect(loaded()).To(ContainSubstring("server " + member))
		}
	})

	phase(t, "reloads with a CAPD template drop no request", func(t *testing.T, g *WithT) {
		c.management.apply(t, manifest(t, "haproxy-template.yaml"))
		c.expectNoDrops(t, "/version", func() {
			c.management.run(t, "patch", dockerCluster, "--type=merge", "--patch", `{"spec":{"loadBalancer":{"customHAProxyConfigTemplateRef":{"name":"haproxy"}}}}`)
			for i := range 10 {
				marker := fmt.Sprintf("# revision %d.", i)
				c.management.apply(t, manifest(t, "haproxy-template.yaml", "# marker", marker))
				g.Eventually(loaded).WithPolling(200 * time.Millisecond).Should(ContainSubstring(marker))
			}
		})
	})

	phase(t, "a load balancer that has reloaded will restart with the engine", func(t *testing.T, g *WithT) {
		g.Expect(docker(t, "inspect", "--format", "{{.HostConfig.RestartPolicy.Name}}", haproxy)).To(Equal("always"))
	})

	phase(t, "S23 haproxy stays small whatever the template asks for", func(t *testing.T, g *WithT) {
		usage := strings.Fields(docker(t, "stats", "--no-stream", "--format", "{{.MemUsage}}", haproxy))[0]
		t.Log("haproxy uses", usage)
		bytes := resource.MustParse(strings.TrimSuffix(usage, "B"))
		g.Expect(bytes.Value()).To(BeNumerically("<", 100<<20))
	})

	phase(t, "a broken template leaves the running configuration", func(t *testing.T, g *WithT) {
		c.expectNoDrops(t, "/version", func() {
			c.management.apply(t, manifest(t, "haproxy-template.yaml", "# marker", "no-such-keyword"))
			g.Eventually(c.management.condition(dockerCluster, "Ready")).Should(MatchRegexp(`(?s)^False InvalidHAProxyTemplate.*no-such-keyword`))
			c.management.run(t, "patch", dockerCluster, "--type=json", "--patch", `[{"op":"remove","path":"/spec/loadBalancer/customHAProxyConfigTemplateRef"}]`)
			g.Eventually(c.management.condition(dockerCluster, "Ready")).Should(HavePrefix("True"))
		})
	})

	phase(t, "members are drained before they go", func(t *testing.T, g *WithT) {
		c.expectNoDrops(t, "/api/v1/namespaces/default", func() {
			c.scale(t, "kubeadmcontrolplane/balance-control-plane", 1)
			g.Eventually(loaded).WithPolling(200 * time.Millisecond).Should(ContainSubstring("weight 0"))
			g.Eventually(func() []string { return c.containers(t, "control-plane") }).Should(HaveLen(1))
			g.Eventually(loaded).ShouldNot(ContainSubstring("weight 0"))
		})
	})
}
