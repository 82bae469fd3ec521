//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestCAPDManifestInV1Beta1(t *testing.T) {
	g := NewWithT(t)
	c := newCluster(t, "legacy")
	original := manifest(t, "capd-v1beta1.yaml", "VERSION", olderKubernetesVersion)
	c.management.apply(t, original)
	g.Eventually(c.management.get("{.items[*].status.nodeRef.name}", "machines")).Should(HavePrefix("legacy-controlplane-"))
	c.fetchKubeconfig(t)

	name := c.containers(t, "control-plane")[0]
	g.Expect(c.workload.value(t, "{.spec.providerID} {.status.nodeInfo.kubeletVersion}", "node/"+name)).To(Equal("docker:////" + name + " " + olderKubernetesVersion))
	g.Expect(docker(t, "exec", name, "ls", "/etc/cni/net.d")).NotTo(ContainSubstring("capdock"))
	g.Expect(docker(t, "inspect", "--format", "{{.Config.Image}}", "legacy-lb")).To(Equal("kindest/haproxy:v20230606-42a2262b"))

	const old = "dockerclusters.v1beta1.infrastructure.cluster.x-k8s.io/legacy"
	g.Expect(c.management.value(t, "{.status.ready} {.status.failureDomains.east.controlPlane}", old)).To(Equal("true true"))
	endpoint := c.management.value(t, "{.spec.controlPlaneEndpoint}", old)
	c.management.apply(t, original)
	g.Expect(c.management.value(t, "{.spec.controlPlaneEndpoint}", old)).To(Equal(endpoint))

	hostPort := c.management.value(t, "{.spec.loadBalancer.hostPort}", old)
	g.Expect(c.workload.run(t, "--server", "https://127.0.0.1:"+hostPort, "get", "--raw", "/livez")).To(Equal("ok"))
}

func TestDevelopmentFlavor(t *testing.T) {
	c := newCluster(t, "classy")
	c.management.apply(t, c.generate(t, 1, 1, "--flavor", "development"))
	c.awaitNodes(t, 2)

	g := NewWithT(t)
	g.Eventually(c.management.condition("cluster/classy", "Available")).Should(HavePrefix("True"))
	g.Expect(c.management.value(t, "{.items[*].status.nodeInfo.operatingSystem}", "dockermachinetemplates")).To(Equal("linux linux linux linux"))
	versions := c.management.get("{.items[*].metadata.resourceVersion}", "dockerclusters,dockermachines")
	settled, _ := versions()
	g.Consistently(versions, 10*time.Second, time.Second).Should(Equal(settled))
}

// S4: the second cluster also finds the first one's names taken, as it would a leftover's (S6).
func TestNamesakes(t *testing.T) {
	g := NewWithT(t)
	first, second := newCluster(t, "twin"), newCluster(t, "twin")
	first.management.apply(t, first.generate(t, 1, 0))
	second.management.apply(t, second.generate(t, 1, 0))
	first.awaitNodes(t, 1)
	second.awaitNodes(t, 1)
	g.Expect(first.containers(t)).To(HaveLen(2))
	g.Expect(second.containers(t)).To(HaveLen(2))

	first.delete(t)
	g.Expect(second.containers(t)).To(HaveLen(2))
	second.workload.run(t, "create", "configmap", "still-here")
}

// S6: containers whose management cluster is gone are left alone, whether they run or not.
func TestLeftovers(t *testing.T) {
	g := NewWithT(t)
	c := newCluster(t, "again")
	const filter = "label=capdock.io/cluster-id=of-a-lost-management-cluster"
	leftover := docker(t, "create", "--name", "again-lb", "--label", strings.TrimPrefix(filter, "label="),
		"--label", "io.x-k8s.kind.cluster=again", "--label", "io.x-k8s.kind.role=external-load-balancer", "kindest/haproxy:v20230606-42a2262b")
	t.Cleanup(func() { docker(t, "rm", "--force", leftover) })

	c.management.apply(t, c.generate(t, 1, 0))
	c.awaitNodes(t, 1)
	c.delete(t)
	g.Expect(docker(t, "ps", "--all", "--filter", filter, "--format", "{{.Names}} {{.State}}")).To(Equal("again-lb created"))
}

// S5, on a network that the user made, where Docker pins addresses beside the management network.
func TestLongNames(t *testing.T) {
	g := NewWithT(t)
	const network = "capdock-e2e"
	docker(t, "network", "create", "--subnet", "172.31.251.0/24", network)
	t.Cleanup(func() { docker(t, "network", "rm", network) })

	c := newCluster(t, "short")
	generated := strings.Replace(c.generate(t, 1, 0), "pods: BuiltIn", "pods: BuiltIn\n    name: "+network, 1)
	c.name = strings.Repeat("c", 60)
	// Only the Cluster is renamed: Cluster API puts the other objects' names in labels, with suffixes.
	c.management.apply(t, strings.NewReplacer("name: short\n", "name: "+c.name+"\n", "clusterName: short", "clusterName: "+c.name).Replace(generated))
	for _, suffix := range []string{"1", "2"} {
		c.addMachine(t, strings.Repeat("m", 60)+suffix, kubernetesVersion, noSettings, plainKubeadm)
	}
	c.awaitNodes(t, 3)

	nodes := strings.Fields(c.workload.value(t, "{.items[*].metadata.name}", "nodes"))
	g.Expect(nodes).To(HaveEach(HaveLen(63)))
	g.Expect(c.containers(t)).To(ContainElements(nodes))
	g.Expect(c.workload.value(t, `{.items[*].status.addresses[?(@.type=="InternalIP")].address}`, "nodes")).To(MatchRegexp(`^(172\.31\.251\.\d+ ?){3}$`))
}

// S7, at several points of a cluster's creation.
func TestDeleteWhileCreating(t *testing.T) {
	for _, delay := range []time.Duration{0, time.Second, 3 * time.Second, 8 * time.Second} {
		t.Run(delay.String(), func(t *testing.T) {
			c := newCluster(t, "brief")
			generated := c.generate(t, 1, 1)
			c.management.apply(t, generated)
			time.Sleep(delay)
			c.management.feed(t, generated, "delete", "--filename", "-", "--ignore-not-found", "--timeout", "3m")
			c.expectNothingLeft(t)
		})
	}
}
