//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
)

// database is a StatefulSet with a random record in each pod's volume.
type database struct {
	workload kubectl
	records  map[string]string
}

func createDatabase(t *testing.T, workload kubectl, image string, replicas int) database {
	t.Helper()
	d := database{workload: workload, records: map[string]string{}}
	workload.apply(t, manifest(t, "statefulset.yaml", "IMAGE", image, "REPLICAS", fmt.Sprint(replicas)))
	workload.run(t, "rollout", "status", "statefulset/database", "--timeout", "3m")
	for index := range replicas {
		pod := fmt.Sprint("database-", index)
		d.records[pod] = rand.String(16)
		workload.run(t, "exec", pod, "--", "/probe", "write", "/data/record", d.records[pod])
	}
	return d
}

func (d database) expectRecords(t *testing.T) {
	t.Helper()
	for pod, record := range d.records {
		NewWithT(t).Eventually(d.workload.try).WithArguments("", "exec", pod, "--", "/probe", "read", "/data/record").
			WithTimeout(3*time.Minute).Should(Equal(record), pod)
	}
}

func (d database) getNode(t *testing.T, index int) string {
	t.Helper()
	return d.workload.value(t, "{.spec.nodeName}", fmt.Sprint("pod/database-", index))
}

// expectSharedVolume runs a pod on each node with one ReadWriteMany claim, and then deletes them.
func expectSharedVolume(t *testing.T, workload kubectl, nodeCount int) {
	t.Helper()
	g, objects := NewWithT(t), manifest(t, "shared-volume.yaml", "IMAGE", probeImage)
	workload.apply(t, objects)
	g.Eventually(workload.get("{.status.numberReady}", "daemonset/shared")).WithTimeout(2 * time.Minute).Should(Equal(fmt.Sprint(nodeCount)))
	pods := strings.Fields(workload.value(t, "{.items[*].metadata.name}", "pods", "--selector=app=shared"))
	workload.run(t, "exec", pods[0], "--", "/probe", "write", "/data/record", "shared")
	for _, pod := range pods {
		g.Expect(workload.run(t, "exec", pod, "--", "/probe", "read", "/data/record")).To(Equal("shared"))
	}
	workload.feed(t, objects, "delete", "--filename", "-")
}

// listWorkers returns the names of the worker Nodes, the oldest first.
func listWorkers(t *testing.T, workload kubectl) []string {
	t.Helper()
	return strings.Fields(workload.value(t, "{.items[*].metadata.name}", "nodes",
		"--selector=!node-role.kubernetes.io/control-plane", "--sort-by=.metadata.creationTimestamp"))
}

func TestStatefulSetKeepsItsData(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	before, u := everythingInDocker(t), newUser(t)
	u.run(t, "up", "--kubernetes", olderKubernetesVersion)
	// Later nodes must get the image from the cluster, since Docker no longer has this name.
	const image = probeImage + "-database"
	docker(t, "tag", probeImage, image)
	u.run(t, "load", "dev", image, probeImage)
	docker(t, "image", "rm", image)
	d := createDatabase(t, u.current, image, 1)
	getControlPlane := func() string {
		return u.current.value(t, "{.items[*].metadata.name}", "nodes", "--selector=node-role.kubernetes.io/control-plane")
	}

	phase(t, "an upgrade", func(t *testing.T, g *WithT) {
		oldNode := d.getNode(t, 0)
		u.run(t, "up", "--kubernetes", kubernetesVersion)
		d.expectRecords(t)
		g.Expect(d.getNode(t, 0)).NotTo(Equal(oldNode))
	})

	phase(t, "a scale-down removes the newest worker", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--workers", "2")
		expectSharedVolume(t, u.current, 3)
		workers := listWorkers(t, u.current)
		u.current.run(t, "cordon", workers[0])
		u.current.run(t, "delete", "pod/database-0")
		d.expectRecords(t)
		g.Expect(d.getNode(t, 0)).To(Equal(workers[1]))
		u.current.run(t, "uncordon", workers[0])
		u.run(t, "up", "--workers", "1")
		g.Expect(listWorkers(t, u.current)).To(Equal(workers[:1]))
		d.expectRecords(t)
	})

	phase(t, "the replacement of a worker and of the only control plane node", func(t *testing.T, g *WithT) {
		for _, name := range []string{d.getNode(t, 0), getControlPlane()} {
			u.run(t, "node", "replace", "dev", name)
			g.Expect(u.nodes(t, ".metadata.name")).To(And(HaveLen(2), Not(ContainElement(name))))
			d.expectRecords(t)
		}
	})

	phase(t, "with no workers, the pod runs on the same control plane node", func(t *testing.T, g *WithT) {
		controlPlane := getControlPlane()
		g.Expect(u.run(t, "up", "--workers", "0")).NotTo(ContainSubstring("tainted"))
		d.expectRecords(t)
		g.Expect(d.getNode(t, 0)).To(Equal(controlPlane))
	})

	phase(t, "data is removed with its volume unless that is retained, and with the cluster", func(t *testing.T, g *WithT) {
		listDirectories := inContainer(getControlPlane(), "ls /var/local-path-provisioner")
		g.Expect(listDirectories()).To(MatchRegexp(`^pvc-\S+_default_data-database-0$`))
		volume := u.current.value(t, "{.spec.volumeName}", "pvc/data-database-0")
		setPolicy := func(policy string) {
			u.current.run(t, "patch", "pv/"+volume, "--patch", `{"spec":{"persistentVolumeReclaimPolicy":"`+policy+`"}}`)
		}
		setPolicy("Retain")
		u.current.run(t, "delete", "statefulset/database", "pvc/data-database-0")
		g.Eventually(u.current.get("{.status.phase}", "pv/"+volume)).Should(Equal("Released"))
		g.Consistently(listDirectories, 3*time.Second, time.Second).ShouldNot(BeEmpty())
		setPolicy("Delete")
		g.Eventually(u.current.get("{.items}", "pv")).Should(Equal("[]"))
		g.Expect(listDirectories()).To(BeEmpty())

		u.run(t, "down", "dev")
		g.Expect(docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/cluster")).To(BeEmpty())
		u.run(t, "down", "--all", "--yes")
		g.Expect(everythingInDocker(t)).To(ConsistOf(before))
	})
}

func TestVolumesOutliveNodesUnderClusterctl(t *testing.T) {
	buildProbeImage(t)
	c := newCluster(t, "durable")
	generated := c.generate(t, 1, 1, "--flavor", "remediation")
	generated = strings.ReplaceAll(generated, "timeoutSeconds: 120", "timeoutSeconds: 5")
	c.management.apply(t, withVariables(generated, variable("preLoadImages", `["`+probeImage+`"]`)))
	c.awaitNodes(t, 2)
	d := createDatabase(t, c.workload, probeImage, 1)
	expectNewNode := func(t *testing.T, g *WithT, oldNode string) {
		g.Eventually(c.containers).WithArguments(t).ShouldNot(ContainElement(oldNode))
		d.expectRecords(t)
	}

	phase(t, "a change of template", func(t *testing.T, g *WithT) {
		oldNode := d.getNode(t, 0)
		c.set(t, "/spec/topology/workers/machineDeployments/0/variables", overrides(variable("portMappings", `[{"containerPort":80}]`)))
		expectNewNode(t, g, oldNode)
	})
	phase(t, "the remediation of a paused worker", func(t *testing.T, g *WithT) {
		oldNode := d.getNode(t, 0)
		docker(t, "pause", oldNode)
		expectNewNode(t, g, oldNode)
	})
	phase(t, "a NetworkPolicy is enforced", func(t *testing.T, g *WithT) {
		target := "tcp/" + c.workload.value(t, "{.spec.clusterIP}", "service/kube-dns", "--namespace=kube-system") + ":53"
		connect := func() (string, error) {
			return c.workload.try("", "exec", "database-0", "--", "/probe", "connect", target)
		}
		g.Eventually(connect).Should(Equal("+"))
		c.workload.apply(t, formatPolicy("default", "podSelector: {}, policyTypes: [Egress]"))
		g.Eventually(connect).WithTimeout(time.Minute).Should(Equal("-"))
	})
}

// Each format version's release is built by hack/released.sh. It creates a cluster, which this build must open.
func TestStoredDataOfEarlierReleases(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	releases, err := filepath.Glob(filepath.Join(bin, "capdock-format-*"))
	NewWithT(t).Expect(releases, err).NotTo(BeEmpty())
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { testStoredData(t, release) })
	}
}

func testStoredData(t *testing.T, release string) {
	u := newUser(t)
	old := *u
	old.binary = release
	old.run(t, "up", "--workers", "3", "--kubernetes", olderKubernetesVersion)
	old.run(t, "load", "dev", probeImage)
	d := createDatabase(t, u.current, probeImage, 3)
	NewWithT(t).Expect([]string{d.getNode(t, 0), d.getNode(t, 1), d.getNode(t, 2)}).To(ConsistOf(listWorkers(t, u.current)))
	// The drain of a node with two pods can finish only if the first runs elsewhere before the node is deleted.
	u.current.run(t, "create", "poddisruptionbudget", "database", "--selector=app=database", "--max-unavailable=1")
	nodes := u.nodes(t, ".metadata.name")
	old.run(t, "stop")

	phase(t, "start keeps every node, and removes the health checks", func(t *testing.T, g *WithT) {
		u.run(t, "start")
		d.expectRecords(t)
		u.run(t, "up")
		g.Expect(u.nodes(t, ".metadata.name")).To(Equal(nodes))
		management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}
		g.Eventually(management.get("{.items}", "machinehealthchecks")).WithTimeout(time.Minute).Should(Equal("[]"))
		g.Expect(u.current.value(t, "{.provisioner}", "storageclass/standard")).To(Equal("capdock.io/volumes"))
	})
	phase(t, "a scale-down moves a volume to a node of that release", func(t *testing.T, _ *WithT) {
		u.run(t, "up", "--workers", "2")
		d.expectRecords(t)
	})
	phase(t, "the volume of a node whose container was removed goes to its replacement", func(t *testing.T, g *WithT) {
		u.run(t, "load", "dev", probeImage)
		// Only one of the workers has a single pod, whose eviction the budget allows.
		podNodes := []string{d.getNode(t, 0), d.getNode(t, 1), d.getNode(t, 2)}
		index := slices.IndexFunc(podNodes, func(name string) bool { return strings.Count(strings.Join(podNodes, " "), name) == 1 })
		docker(t, "rm", "--force", podNodes[index])
		u.run(t, "node", "replace", "dev", podNodes[index])
		d.expectRecords(t)
		g.Expect(d.getNode(t, index)).NotTo(BeElementOf(nodes))
	})
	phase(t, "an upgrade moves the volumes to the cluster", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--kubernetes", kubernetesVersion)
		d.expectRecords(t)
		g.Expect(slices.ContainsFunc(u.nodes(t, ".metadata.name"), func(name string) bool { return slices.Contains(nodes, name) })).To(BeFalse())
		g.Expect(u.current.value(t, "{..matchExpressions[*].key}", "pv")).To(Equal("capdock.io/storage capdock.io/storage capdock.io/storage"))
		expectSharedVolume(t, u.current, 3)
	})
}
