//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capdock/capdock/internal/build"
)

// cluster is a workload cluster in a namespace of its own.
type cluster struct {
	name, namespace string
	// management is scoped to the namespace.
	management kubectl
	workload   kubectl
	kubeconfig string
	plane      plane
}

func newCluster(t *testing.T, name string) *cluster {
	t.Helper()
	return stockPlane().newCluster(t, name)
}

func (c *cluster) manageFrom(p plane) {
	c.plane, c.management = p, kubectl{"--kubeconfig", p.kubeconfig, "--namespace", c.namespace}
}

func (p plane) newCluster(t *testing.T, name string) *cluster {
	t.Helper()
	c := &cluster{name: name, namespace: "e2e-" + rand.String(6), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	c.manageFrom(p)
	c.workload = kubectl{"--kubeconfig", c.kubeconfig, "--request-timeout", "20s"}
	c.management.run(t, "create", "namespace", c.namespace)
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := c.management.try("", "get", "machines,dockerclusters,dockermachines", "--output", "wide")
			t.Log("\n" + state)
		}
		c.delete(t)
		c.management.run(t, "delete", "namespace", c.namespace, "--wait=false")
	})
	return c
}

func (c *cluster) generate(t *testing.T, controlPlanes, workers int, flags ...string) string {
	t.Helper()
	return clusterctl(t, append([]string{
		"generate", "cluster", c.name, "--kubeconfig", c.plane.kubeconfig, "--infrastructure", "docker:" + cmp.Or(os.Getenv("VERSION"), build.Provider()),
		"--target-namespace", c.namespace, "--kubernetes-version", kubernetesVersion,
		"--control-plane-machine-count", strconv.Itoa(controlPlanes), "--worker-machine-count", strconv.Itoa(workers),
	}, flags...)...)
}

func (c *cluster) fetchKubeconfig(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Eventually(c.management.get("{.metadata.name}", "secret/"+c.name+"-kubeconfig")).ShouldNot(BeEmpty())
	g.Expect(os.WriteFile(c.kubeconfig, []byte(clusterctl(t, "get", "kubeconfig", c.name, "--namespace", c.namespace, "--kubeconfig", c.plane.kubeconfig)), 0o600)).To(Succeed())
}

// awaitNodes waits until there are exactly that many Nodes, all Ready.
func (c *cluster) awaitNodes(t *testing.T, count int) {
	t.Helper()
	c.fetchKubeconfig(t)
	NewWithT(t).Eventually(c.workload.get(`{range .items[*]}{.status.conditions[?(@.type=="Ready")].status},{end}`, "nodes")).
		Should(Equal(strings.Repeat("True,", count)))
}

func (c *cluster) filter() string { return "label=capdock.io/namespace=" + c.namespace }

// containers returns the names of the containers of one role, or of all.
func (c *cluster) containers(t *testing.T, role ...string) []string {
	t.Helper()
	roleLabel := strings.Join(append([]string{"label=io.x-k8s.kind.role"}, role...), "=")
	return strings.Fields(docker(t, "ps", "--all", "--filter", c.filter(), "--filter", roleLabel, "--format", "{{.Names}}"))
}

func (c *cluster) delete(t *testing.T) {
	t.Helper()
	c.management.run(t, "delete", "cluster", c.name, "--ignore-not-found", "--timeout", "5m")
	c.expectNothingLeft(t)
}

func (c *cluster) expectNothingLeft(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Eventually(c.management.get("{.items[*].metadata.name}", "dockerclusters,dockermachines,dockermachinepools,services")).WithTimeout(time.Minute).Should(BeEmpty())
	g.Expect(c.containers(t)).To(BeEmpty())
	g.Expect(docker(t, "volume", "ls", "--quiet", "--filter", c.filter())).To(BeEmpty())
}

func (c *cluster) scale(t *testing.T, object string, replicas int) {
	t.Helper()
	c.management.run(t, "scale", object, fmt.Sprint("--replicas=", replicas))
}

// phase runs part of a test, which go test times, and ends the test if it fails.
func phase(t *testing.T, name string, body func(*testing.T, *WithT)) {
	t.Helper()
	if !t.Run(name, func(t *testing.T) { body(t, NewWithT(t)) }) {
		t.FailNow()
	}
}
