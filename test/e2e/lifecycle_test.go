//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// Where a Cluster of the rollouts flavor keeps its groups of workers.
const (
	rolling  = "/spec/topology/workers/machineDeployments/0"
	onDelete = "/spec/topology/workers/machineDeployments/1"
	pool     = "/spec/topology/workers/machinePools/0"
)

// set makes one edit of several paths, each followed by its value as JSON.
func (c *cluster) set(t *testing.T, pathsAndValues ...string) {
	t.Helper()
	var operations []string
	for pair := range slices.Chunk(pathsAndValues, 2) {
		operations = append(operations, fmt.Sprintf(`{"op":"add","path":%q,"value":%s}`, pair[0], pair[1]))
	}
	c.management.run(t, "patch", "cluster", c.name, "--type=json", "--patch", "["+strings.Join(operations, ",")+"]")
}

func overrides(variables ...string) string {
	return `{"overrides":[` + strings.Join(variables, ",") + "]}"
}

func variable(name, value string) string { return fmt.Sprintf(`{"name":%q,"value":%s}`, name, value) }

// withVariables adds to those of a generated Cluster.
func withVariables(generated string, variables ...string) string {
	const existing = "\n    - name: podNetwork\n      value"
	return strings.Replace(generated, existing, "\n    - "+strings.Join(variables, "\n    - ")+existing, 1)
}

// named returns the containers that have the text in their names.
func (c *cluster) named(t *testing.T, text string) []string {
	t.Helper()
	return slices.Sorted(slices.Values(slices.DeleteFunc(c.containers(t), func(name string) bool { return !strings.Contains(name, text) })))
}

// starts tells whether any container has been made or started again.
func (c *cluster) starts(t *testing.T) string {
	t.Helper()
	return docker(t, append([]string{"inspect", "--format", "{{.Id}} {{.State.StartedAt}}"}, c.named(t, "")...)...)
}

// awaitMachines waits until there are that many, all Ready and up to date.
func (c *cluster) awaitMachines(t *testing.T, count int) {
	t.Helper()
	const state = `{range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{.status.conditions[?(@.type=="UpToDate")].status},{end}`
	NewWithT(t).Eventually(c.management.get(state, "machines")).Should(Equal(strings.Repeat("TrueTrue,", count)), func() string {
		return c.management.value(t, `{range .items[*]}{.metadata.name}: {.status.conditions[?(@.type=="Ready")].message}{"\n"}{end}`, "machines")
	})
}

// runSteadyPod returns a check that its container has run ever since.
func (c *cluster) runSteadyPod(t *testing.T, flags ...string) func(*WithT) {
	t.Helper()
	c.workload.run(t, append([]string{"run", "steady"}, flags...)...)
	c.workload.run(t, "wait", "pod/steady", "--for", "condition=Ready", "--timeout", "2m")
	steady := c.workload.get("{.status.containerStatuses[0].containerID} {.status.containerStatuses[0].state}", "pod/steady")
	atFirst, _ := steady()
	return func(g *WithT) { g.Expect(steady()).To(And(Equal(atFirst), ContainSubstring("running"))) }
}

func inContainer(name, script string) func() (string, error) {
	return func() (string, error) { return try("", "docker", "exec", name, "sh", "-c", script) }
}

func TestLifecycle(t *testing.T) { onBothPlanes(t, testLifecycle) }

func testLifecycle(t *testing.T, p plane) {
	buildProbeImage(t)
	c := p.newCluster(t, "life")
	generated := c.generate(t, 1, 2, "--flavor", "rollouts")
	c.management.apply(t, generated)
	c.awaitNodes(t, 5)
	c.awaitMachines(t, 5)
	workers, started := c.named(t, "md-0"), c.starts(t)

	phase(t, "applying the same class again writes nothing", func(t *testing.T, g *WithT) {
		versions := c.management.get("{.items[*].metadata.resourceVersion}", "dockerclusters,dockermachines,dockermachinepools,dockermachinetemplates,machinesets")
		time.Sleep(5 * time.Second)
		settled, err := versions()
		g.Expect(err).NotTo(HaveOccurred())
		c.management.apply(t, generated)
		g.Consistently(versions, 10*time.Second, time.Second).Should(Equal(settled))
	})

	expectSteady := c.runSteadyPod(t, "--image", "registry.k8s.io/pause:3.10.1", "--overrides", `{"spec":{"nodeName":"`+workers[0]+`"}}`)
	expectInPlace := func(t *testing.T, g *WithT) {
		t.Helper()
		c.awaitMachines(t, 5)
		g.Expect(c.starts(t)).To(Equal(started))
		expectSteady(g)
	}
	small := variable("resources", `{"cpu":1,"memory":"2Gi"}`)
	preloaded := variable("preLoadImages", `["`+probeImage+`"]`)

	phase(t, "S26 a resize is made in place, enforced and advertised", func(t *testing.T, g *WithT) {
		c.set(t, rolling+"/variables", overrides(small))
		for _, worker := range workers {
			g.Eventually(c.workload.get("{.status.allocatable.cpu} {.status.allocatable.memory}", "node/"+worker)).Should(Equal("1 2Gi"))
			g.Expect(docker(t, "inspect", "--format", "{{.HostConfig.NanoCpus}} {{.HostConfig.Memory}}", worker)).To(Equal("1000000000 2147483648"))
		}
		expectInPlace(t, g)
		g.Expect(c.management.value(t, "{.items[*].status.capacity.memory}", "dockermachinetemplates")).To(ContainSubstring("2Gi"))
		c.workload.run(t, "run", "large", "--image", "none", "--override-type", "strategic", "--overrides",
			`{"spec":{"nodeSelector":{"kubernetes.io/hostname":"`+workers[0]+`"},"containers":[{"name":"large","resources":{"requests":{"memory":"4Gi"}}}]}}`)
		g.Eventually(c.workload.condition("pod/large", "PodScheduled")).Should(ContainSubstring("Insufficient memory"))
	})

	phase(t, "a failed update shows on the Machine, and ends after a restart of the manager", func(t *testing.T, g *WithT) {
		for _, worker := range workers {
			docker(t, "exec", worker, "mkdir", "/etc/blocked")
		}
		c.set(t, rolling+"/variables", overrides(small, preloaded,
			variable("files", `[{"path":"/etc/blocked","content":"{{ ds.meta_data.hostname }}","permissions":"0600"},{"path":"/etc/issue","content":"mine"}]`)))
		g.Eventually(c.management.get("{.items[*].status.conditions}", "machines")).Should(And(
			ContainSubstring("InPlaceUpdateFailed"), MatchRegexp("writing /etc/blocked.*Is a directory")))
		p.killManager(t)
		for _, worker := range workers {
			docker(t, "exec", worker, "rmdir", "/etc/blocked")
		}
		for _, worker := range workers {
			g.Eventually(inContainer(worker, "stat -c %a /etc/blocked; cat /etc/blocked /etc/issue")).Should(Equal("600\n" + worker + "\nmine"))
			g.Expect(docker(t, "exec", worker, "crictl", "images")).To(ContainSubstring("capdock/probe"))
		}
		expectInPlace(t, g)
	})

	phase(t, "files and limits can be taken away again", func(t *testing.T, g *WithT) {
		c.set(t, rolling+"/variables", overrides(preloaded))
		controlPlane := c.containers(t, "control-plane")[0]
		const files, allocatable = "cat /etc/issue; test ! -e /etc/blocked", "{.status.allocatable.cpu} {.status.allocatable.memory}"
		for _, worker := range workers {
			g.Eventually(inContainer(worker, files)).Should(Equal(docker(t, "exec", controlPlane, "sh", "-c", files)))
			g.Eventually(c.workload.get(allocatable, "node/"+worker)).Should(Equal(c.workload.value(t, allocatable, "node/"+controlPlane)))
		}
		expectInPlace(t, g)
	})

	phase(t, "any other change replaces machines, each group by its strategy", func(t *testing.T, g *WithT) {
		kept, member := c.named(t, "on-delete"), c.named(t, "life-worker")
		c.workload.run(t, "delete", "pod", "steady", "large")
		mounted := overrides(variable("extraMounts", fmt.Sprintf(`[{"hostPath":%q,"containerPath":"/shared"}]`, bin)))
		c.set(t, rolling+"/variables", mounted, onDelete+"/variables", mounted, pool+"/variables", mounted,
			rolling+"/rollout/strategy/rollingUpdate", `{"maxSurge":1,"maxUnavailable":0}`)
		var machines, serving []int
		g.Eventually(func() []string {
			nodes := c.workload.run(t, "get", "nodes", "--no-headers")
			machines = append(machines, len(slices.DeleteFunc(strings.Split(c.management.run(t, "get", "machines", "--no-headers"), "\n"), func(line string) bool {
				return !strings.Contains(line, "md-0") || strings.Contains(line, "Deleting")
			})))
			serving = append(serving, len(slices.DeleteFunc(strings.Split(nodes, "\n"), func(line string) bool {
				return !strings.Contains(line, "md-0") || !strings.Contains(line, " Ready ")
			})))
			return append(c.named(t, "md-0"), c.named(t, "life-worker")...)
		}).WithPolling(300 * time.Millisecond).Should(And(HaveLen(3), Not(ContainElement(BeElementOf(append(member, workers...))))))
		g.Expect(slices.Max(machines)).To(Equal(3), "maxSurge")
		g.Expect(slices.Min(serving)).To(Equal(2), "maxUnavailable")

		g.Expect(c.named(t, "on-delete")).To(Equal(kept))
		c.management.run(t, "delete", "machine", kept[0])
		c.awaitMachines(t, 5)
		for _, worker := range c.containers(t, "worker") {
			docker(t, "exec", worker, "test", "-e", "/shared/probe")
		}
	})

	phase(t, "an edit to the class's templates reaches the cluster", func(t *testing.T, g *WithT) {
		c.management.run(t, "patch", "dockermachinepooltemplate", "quick-start-pool", "--type=merge", "--patch", `{"spec":{"template":{"spec":{"template":{"resources":{"cpu":1}}}}}}`)
		c.set(t, "/spec/topology/variables/-", variable("failureDomains", `["fd3","fd2","fd1","west"]`))
		g.Eventually(c.management.get("{.status.failureDomains[*].name}", "cluster/life")).Should(Equal("fd1 fd2 fd3 west"))
		g.Eventually(func(g Gomega) {
			members := c.named(t, "life-worker")
			g.Expect(members).To(HaveLen(1))
			g.Expect(c.workload.get("{.status.allocatable.cpu}", "node/"+members[0])()).To(Equal("1"))
		}).Should(Succeed())
	})

	phase(t, "so does an edit to a pool's bootstrap config", func(t *testing.T, g *WithT) {
		c.set(t, pool+"/variables", overrides(variable("files", `[{"path":"/etc/note","content":"new"}]`)))
		g.Eventually(func(g Gomega) {
			members := c.named(t, "life-worker")
			g.Expect(members).To(HaveLen(1))
			g.Expect(inContainer(members[0], "cat /etc/note")()).To(Equal("new"))
		}).WithTimeout(3 * time.Minute).Should(Succeed())
	})

	phase(t, "S11 the load balancer passes on another port", func(t *testing.T, g *WithT) {
		// Of what a node runs, only the kubelet listens beyond loopback.
		c.set(t, "/spec/topology/variables/-", variable("loadBalancerPorts", "[10250]"))
		endpoint := c.management.value(t, "{.spec.controlPlaneEndpoint.host}", "cluster/life")
		g.Eventually(inContainer(c.named(t, "md-0")[0], "curl --silent --insecure --verbose https://"+endpoint+":10250/ 2>&1")).
			Should(And(ContainSubstring("CN="+c.containers(t, "control-plane")[0]), ContainSubstring("HTTP/")))
	})
}
