//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestReachingWorkloads(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	before := everythingInDocker(t)
	u, port := newUser(t), freePort(t)
	const served = "capdock.io/LoadBalancerReady"
	edit := func(t *testing.T, patch string) {
		u.current.run(t, "patch", "service/web", "--type", "merge", "--patch", patch)
	}

	phase(t, "S21: a published port leads to a node port of a one-node cluster", func(t *testing.T, _ *WithT) {
		u.run(t, "up", "--workers", "0", "--publish", fmt.Sprint(port, ":30080"))
		u.run(t, "load", "dev", probeImage)
		u.current.runWeb(t, probeImage, 1)
		expectWeb(t, "127.0.0.1", port)
	})

	phase(t, "a port that is taken is named, and another can be given", func(t *testing.T, g *WithT) {
		other := freePort(t)
		holder, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", other))
		g.Expect(err).NotTo(HaveOccurred())
		output, code := u.try("", "up", "--publish", fmt.Sprint(other, ":30080"))
		g.Expect(output).To(ContainSubstring("Port %d of 127.0.0.1 is in use", other))
		g.Expect(code).To(Equal(1))
		g.Expect(fetch("127.0.0.1", port)()).To(HavePrefix("web-"), "the old port serves on")
		g.Expect(holder.Close()).To(Succeed())
		u.run(t, "up")
		g.Expect(fetch("127.0.0.1", other)()).To(HavePrefix("web-"))
		expectClosed(t, port)
		u.run(t, "up", "--publish=")
		g.Expect(helpers(t, "published-ports")).To(BeEmpty())
	})

	var addresses []string
	var hostPort string
	phase(t, "S22: a Service gets an address and a loopback port", func(t *testing.T, g *WithT) {
		addresses, hostPort = u.current.webAddresses(t)
		expectWeb(t, addresses[0], 80)
		expectWeb(t, "127.0.0.1", hostPort)
		g.Expect(u.current.run(t, "exec", "deployment/web", "--", "/probe", "http://"+addresses[0])).To(HavePrefix("web-"))
		g.Expect(docker(t, "port", helpers(t, "service")[0])).To(Equal("80/tcp -> 127.0.0.1:" + hostPort))
	})

	phase(t, "a removed haproxy returns on both", func(t *testing.T, _ *WithT) {
		docker(t, "rm", "--force", helpers(t, "service")[0])
		expectWeb(t, addresses[0], 80)
		expectWeb(t, "127.0.0.1", hostPort)
	})

	phase(t, "edits take effect on the same address", func(t *testing.T, g *WithT) {
		edit(t, fmt.Sprintf(`{"metadata":{"annotations":{"capdock.io/host-ports":"%d:80"}},"spec":{"externalTrafficPolicy":"Local"}}`, port))
		expectWeb(t, "127.0.0.1", port)
		expectClosed(t, hostPort)
		edit(t, `{"spec":{"loadBalancerSourceRanges":["203.0.113.0/24"]}}`)
		g.Eventually(func() error { _, err := fetch(addresses[0], 80)(); return err }).WithTimeout(time.Minute).Should(HaveOccurred())
		edit(t, `{"spec":{"loadBalancerSourceRanges":null,"ports":[{"name":"http","port":80,"targetPort":8080},{"name":"dns","port":53,"protocol":"UDP"}]}}`)
		expectWeb(t, addresses[0], 80)
		g.Eventually(u.current.condition("service/web", served)).Should(HavePrefix("False PortNotServed: Port 53/UDP"))
	})

	phase(t, "turning it off takes the address back", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--service-load-balancers=false")
		g.Eventually(u.current.get("{.status.loadBalancer.ingress}{.status.conditions}", "service/web")).Should(BeEmpty())
		expectClosed(t, port)
		u.run(t, "up", "--service-load-balancers")
		expectWeb(t, "127.0.0.1", port)
	})

	phase(t, "S22: deleting the Service frees both", func(t *testing.T, g *WithT) {
		u.current.run(t, "delete", "service/web")
		expectClosed(t, port)
		g.Eventually(func() []string { return helpers(t, "service") }).Should(BeEmpty())
	})

	phase(t, "a cluster takes its helpers with it", func(t *testing.T, g *WithT) {
		u.current.runWeb(t, probeImage, 1)
		u.run(t, "up", "--publish", fmt.Sprint(port, ":30080"), fmt.Sprint("--registry=", freePort(t)))
		u.current.webAddresses(t)
		g.Expect(u.run(t, "prune", "--dry-run")).To(ContainSubstring("There is nothing to remove"))
		u.run(t, "down", "dev")
		g.Expect(helpers(t, "")).To(BeEmpty())
		g.Expect(docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/cluster=dev")).To(BeEmpty())
		u.run(t, "down", "--all", "--yes")
		g.Expect(everythingInDocker(t)).To(ConsistOf(before))
	})
}

// Each feature is a class variable too, here on stock Cluster API and a dual-stack cluster.
func TestCloudUnderClusterctl(t *testing.T) {
	buildProbeImage(t)
	c, published, mapped, registry := newCluster(t, "cloud"), freePort(t), freePort(t), freePort(t)
	t.Setenv("POD_CIDR", `["10.244.0.0/16", "fd00:10:244::/56"]`)
	t.Setenv("SERVICE_CIDR", `["10.96.0.0/16", "fd00:10:96::/112"]`)
	generated := withVariables(c.generate(t, 1, 2, "--flavor", "development"),
		variable("publishedPorts", fmt.Sprintf(`[{"hostPort":%d,"nodePort":30080}]`, published)),
		variable("registries", fmt.Sprintf(`{"local":{"hostPort":%d}}`, registry)))
	c.management.apply(t, strings.Replace(generated, "    controlPlane:\n      replicas: 1\n", fmt.Sprintf(`    controlPlane:
      replicas: 1
      variables:
        overrides:
        - {name: portMappings, value: [{containerPort: 30080, hostPort: %d}, {containerPort: 30080, protocol: UDP}]}
`, mapped), 1))
	c.awaitNodes(t, 3)

	phase(t, "pods come from the local registry, and are reached in every way", func(t *testing.T, g *WithT) {
		c.workload.runWeb(t, push(t, registry), 2)
		c.workload.expectPodsToEcho(t)
		addresses, hostPort := c.workload.webAddresses(t)
		g.Expect(addresses).To(HaveLen(2))
		for _, address := range addresses {
			expectWeb(t, address, 80)
		}
		for _, port := range []any{hostPort, published, mapped} {
			expectWeb(t, "127.0.0.1", port)
		}
		g.Expect(docker(t, "port", c.containers(t, "control-plane")[0], "30080/udp")).To(HavePrefix("127.0.0.1:"))
	})

	nodes := slices.Concat(c.containers(t, "control-plane"), c.containers(t, "worker"))
	f := newFronts(t, nodes[0], registry)
	phase(t, "a mirror, and Secrets with a login, an authority and a proxy, reach every node", func(t *testing.T, g *WithT) {
		c.management.run(t, "create", "secret", "docker-registry", "logins", "--docker-server", private, "--docker-username", "me", "--docker-password", password)
		c.management.run(t, "create", "secret", "generic", "company", "--from-file", "ca.crt="+f.authority, "--from-literal", "HTTPS_PROXY="+f.proxy)
		c.set(t, "/spec/topology/variables/1/value", fmt.Sprintf(`{"local":{"hostPort":%d},"mirrors":[{"registry":"offline.invalid","endpoints":[%q]}],
			"credentialsSecret":"logins","caSecret":"company","proxySecret":"company"}`, registry, f.mirror))
		for _, from := range []string{"offline.invalid", private} {
			g.Eventually(func() []error { return pull(t, nodes, from+"/probe:e2e") }).WithTimeout(time.Minute).Should(BeEmpty())
		}
	})

	phase(t, "a zone is cut off in both families, and comes back", func(t *testing.T, g *WithT) {
		const zoneOf = `{.metadata.labels.topology\.kubernetes\.io/zone}`
		member, zone, cut := c.containers(t, "control-plane")[0], "", ""
		for _, worker := range c.containers(t, "worker") {
			if its := c.workload.value(t, zoneOf, "node/"+worker); its != c.workload.value(t, zoneOf, "node/"+member) {
				zone, cut = its, worker
			}
		}
		kubelets := strings.Fields(c.workload.value(t, `{.status.addresses[?(@.type=="InternalIP")].address}`, "node/"+cut))
		g.Expect(kubelets).To(HaveLen(2))
		answering := func() (count int) {
			for _, address := range kubelets {
				if _, err := try("", "docker", "exec", member, "curl", "--silent", "--insecure", "--max-time", "2", "https://"+net.JoinHostPort(address, "10250")); err == nil {
					count++
				}
			}
			return count
		}
		g.Expect(answering()).To(Equal(2))
		c.set(t, "/spec/topology/variables/0", variable("outages", fmt.Sprintf(`[{"failureDomain":%q,"type":"Isolated"}]`, zone)))
		g.Eventually(answering).WithTimeout(time.Minute).Should(BeZero())
		expectWeb(t, "127.0.0.1", published)
		c.management.run(t, "patch", "cluster/cloud", "--type", "json", "--patch", `[{"op":"remove","path":"/spec/topology/variables/0"}]`)
		g.Eventually(answering).WithTimeout(time.Minute).Should(Equal(2))
	})
}
