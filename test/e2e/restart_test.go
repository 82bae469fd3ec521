//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
)

const testbedNode = "capdock-testbed-control-plane"

func script(t *testing.T, name string, args ...string) {
	t.Helper()
	run(t, "", filepath.Join(bin, "..", "hack", name), args...)
}

// needPrivateEngine is for tests that would disturb all else in an engine, or its host.
func needPrivateEngine(t *testing.T) {
	t.Helper()
	if !strings.Contains(os.Getenv("DOCKER_HOST"), "capdock-engine") {
		t.Skip("this test needs the private engine of hack/engine.sh, and Docker is your own")
	}
}

// withoutTestbed leaves the CPU to the embedded plane, as a user of the command would.
func withoutTestbed(t *testing.T) {
	t.Helper()
	if docker(t, "ps", "--quiet", "--filter", "name="+testbedNode) != "" {
		// Under kind's policy, it would start with the engine even so.
		docker(t, "update", "--restart", "no", testbedNode)
		docker(t, "stop", testbedNode)
		t.Cleanup(func() {
			docker(t, "update", "--restart", "on-failure:1", testbedNode)
			script(t, "testbed.sh", "up")
		})
	}
}

// survivor is a cluster with data in etcd and in a volume, and with what must not change about it.
type survivor struct {
	*cluster
	before string
}

func newSurvivor(t *testing.T, p plane, controlPlanes, workers int) *survivor {
	t.Helper()
	buildProbeImage(t)
	s := &survivor{cluster: p.newCluster(t, "hardy")}
	s.management.apply(t, strings.Replace(s.generate(t, controlPlanes, workers, "--flavor", "development"),
		"    variables:\n", "    variables:\n    - {name: preLoadImages, value: ['"+probeImage+"']}\n", 1))
	s.awaitNodes(t, controlPlanes+workers)
	s.awaitMachines(t, controlPlanes+workers)
	s.workload.apply(t, manifest(t, "app.yaml", "IMAGE", probeImage, "replicas: 2", fmt.Sprint("replicas: ", workers)))
	s.workload.run(t, "wait", "deployments", "--all", "--for", "condition=Available", "--timeout", "3m")
	docker(t, "exec", s.storeNode(t), "sh", "-c", "cd /var/local-path-provisioner/* && echo kept >note")
	s.management.apply(t, manifest(t, "impatient-health-check.yaml", "CLUSTER", s.name))
	s.before = s.facts(t)
	return s
}

func (s *survivor) storeNode(t *testing.T) string {
	t.Helper()
	return s.workload.value(t, "{.items[0].spec.nodeName}", "pods", "--selector=app=store")
}

func (s *survivor) facts(t *testing.T) string {
	t.Helper()
	const placement = `{{.Name}} {{with index .NetworkSettings.Networks .HostConfig.NetworkMode}}{{.IPAddress}}{{end}} {{.NetworkSettings.Ports}}`
	return strings.Join([]string{
		docker(t, append([]string{"inspect", "--format", placement}, s.named(t, "")...)...),
		s.management.value(t, "{.items[*].metadata.uid} {.items[*].metadata.deletionTimestamp}", "machines"),
		s.workload.value(t, "{.items[*].metadata.uid}", "nodes,deployments,persistentvolumes"),
		docker(t, "exec", s.storeNode(t), "sh", "-c", "cat /var/local-path-provisioner/*/note"),
	}, "\n")
}

// expectWhole starts a new pod on every Node, each of which must reach the old application by its Service's name.
func (s *survivor) expectWhole(t *testing.T, since time.Time) {
	t.Helper()
	g := NewWithT(t)
	eventually := func(what string, check any) {
		g.Eventually(check).WithPolling(500*time.Millisecond).WithTimeout(4*time.Minute).Should(Succeed(), what)
		t.Logf("%s after %.1f s", what, time.Since(since).Seconds())
	}
	eventually("the old kubeconfig works", s.requester(t, "/readyz", 2*time.Second))
	name := "new-" + rand.String(5)
	eventually("a write succeeds", func() error {
		_, err := s.workload.try(manifest(t, "on-every-node.yaml", "NAME", name, "IMAGE", probeImage), "apply", "--filename", "-")
		return err
	})
	eventually("the management cluster admits a change", func() error {
		_, err := s.management.try("", "annotate", "cluster", s.name, "example.com/"+name+"=")
		return err
	})
	nodes := len(s.containers(t)) - 1
	eventually("a new pod on every node has reached a Service", func(g Gomega) {
		g.Expect(s.workload.get("{.status.numberReady}", "daemonset/"+name)()).To(Equal(fmt.Sprint(nodes)))
	})
	s.workload.run(t, "delete", "daemonset", name, "--wait=false")
	s.awaitMachines(t, nodes)
	g.Eventually(s.management.condition("cluster/"+s.name, "Available")).Should(HavePrefix("True"))
	g.Expect(s.facts(t)).To(Equal(s.before))
}

// S1 and S19
func TestRestart(t *testing.T) {
	needPrivateEngine(t)
	restart := func(t *testing.T, s *survivor, endings ...string) {
		for _, ending := range endings {
			phase(t, "after the engine's "+ending, func(t *testing.T, _ *WithT) {
				script(t, "engine.sh", ending)
				since := time.Now()
				script(t, "engine.sh", "up")
				s.expectWhole(t, since)
			})
		}
	}
	t.Run("embedded", func(t *testing.T) {
		withoutTestbed(t)
		restart(t, newSurvivor(t, embeddedPlane(t), 3, 2), "stop", "kill")
	})
	t.Run("stock", func(t *testing.T) { restart(t, newSurvivor(t, stockPlane(), 1, 1), "stop") })
}

func TestStopAndStart(t *testing.T) {
	withoutTestbed(t)
	u := newUser(t)
	s := newSurvivor(t, u.plane(t), 1, 1)
	s.management.run(t, "patch", "machinehealthcheck", "impatient", "--type=merge", "--patch",
		`{"spec":{"checks":{"unhealthyMachineConditions":[{"type":"InfrastructureReady","status":"False","timeoutSeconds":1}]}}}`)
	capdock := func(t *testing.T, args ...string) string {
		return u.run(t, append(args, "--namespace", s.namespace)...)
	}
	running := func() []string {
		return strings.Fields(docker(t, "ps", "--filter", "name=^capdock-", "--filter", "name=^hardy", "--format", "{{.Names}}"))
	}

	phase(t, "one cluster stops, is not remediated, and comes back with up", func(t *testing.T, g *WithT) {
		capdock(t, "stop", s.name)
		g.Expect(capdock(t, "status")).To(MatchRegexp(`(?s)Stopped.*capdock start hardy`))
		g.Consistently(running, "10s", "2s").Should(And(HaveLen(5), ContainElement("hardy-lb")))
		since := time.Now()
		capdock(t, "up", s.name)
		s.expectWhole(t, since)
	})

	phase(t, "everything stops, and comes back with start", func(t *testing.T, g *WithT) {
		began := time.Now()
		u.run(t, "stop")
		t.Logf("stop took %.1f s", time.Since(began).Seconds())
		docker(t, "network", "prune", "--force", "--filter", "label=capdock.io/network")
		u.expectFailure(t, "is stopped.*capdock start", "status")
		g.Expect(running()).To(ConsistOf("hardy-lb"))
		since := time.Now()
		u.run(t, "start")
		t.Logf("start took %.1f s", time.Since(since).Seconds())
		s.expectWhole(t, since)
	})

	phase(t, "S20 what is ours is put back", func(t *testing.T, g *WithT) {
		for range 3 {
			docker(t, "rm", "--force", "hardy-lb")
			since := time.Now()
			g.Eventually(s.requester(t, "/version", time.Second)).WithPolling(50 * time.Millisecond).Should(Succeed())
			t.Logf("the load balancer served again after %.1f s", time.Since(since).Seconds())
		}
		before := running()
		for _, part := range slices.DeleteFunc(slices.Clone(before), func(name string) bool { return strings.HasPrefix(name, "hardy") }) {
			docker(t, "rm", "--force", "--volumes", part)
			g.Expect(capdock(t, "status")).To(ContainSubstring("hardy"))
			g.Expect(running()).To(ConsistOf(before))
		}
		s.expectWhole(t, time.Now())
	})

	phase(t, "a cluster that is changing is not stopped, and a stopped one can be removed", func(t *testing.T, g *WithT) {
		s.management.run(t, "delete", "machinehealthcheck", "impatient")
		s.set(t, rolling+"/replicas", "2")
		g.Eventually(s.management.get("{.items[*].spec.bootstrap.dataSecretName}", "machines")).WithPolling(100 * time.Millisecond).Should(WithTransform(strings.Fields, HaveLen(3)))
		u.expectFailure(t, "being made.*capdock up", "stop")
		capdock(t, "up", s.name)
		capdock(t, "stop", s.name)
		capdock(t, "down", s.name)
		s.expectNothingLeft(t)
	})
}
