//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var zones = []string{"fd1", "fd2", "fd3"}

// zoned is the command's cluster "dev", with a control-plane node, a worker and a web pod in each zone.
type zoned struct {
	*cluster
	// image is in its local registry, where the machines that replace others find it too.
	image string
}

func newZoned(t *testing.T, u *user, flags ...string) zoned {
	t.Helper()
	began, registry := time.Now(), freePort(t)
	u.run(t, append([]string{"up", "--control-planes", "3", "--workers", "3", fmt.Sprint("--registry=", registry)}, flags...)...)
	t.Logf("up took %.0f s", time.Since(began).Seconds())
	management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}
	z := zoned{&cluster{name: "dev", kubeconfig: u.kubeconfig, management: management, workload: append(u.current, "--request-timeout", "20s")}, push(t, registry)}
	for _, zone := range zones {
		NewWithT(t).Expect(z.nodesIn(t, zone, "")).To(HaveLen(2))
	}
	z.workload.runWeb(t, z.image, 3)
	return z
}

func (z zoned) nodesIn(t *testing.T, zone, selector string) []string {
	t.Helper()
	return strings.Fields(z.workload.value(t, "{.items[*].metadata.name}", "nodes", "--selector", "topology.kubernetes.io/zone="+zone+selector))
}

const onlyMembers = ",node-role.kubernetes.io/control-plane"

// expectPodsToLeave waits until three are Ready, and none on the nodes.
func (z zoned) expectPodsToLeave(t *testing.T, nodes []string) {
	t.Helper()
	began := time.Now()
	NewWithT(t).Eventually(func() ([]string, error) {
		listed, err := z.workload.get(`{range .items[*]}{.spec.nodeName}={.status.conditions[?(@.type=="Ready")].status} {end}`, "pods", "--selector", "app=web")()
		return slices.DeleteFunc(strings.Fields(listed), func(pod string) bool {
			node, ready, _ := strings.Cut(pod, "=")
			return ready != "True" || slices.Contains(nodes, node)
		}), err
	}).Should(HaveLen(3))
	t.Logf("the pod had moved after %.0f s", time.Since(began).Seconds())
}

// expectWhole also spreads the pods over the zones again, and checks that they reach each other.
func (z zoned) expectWhole(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	z.awaitMachines(t, 6)
	g.Eventually(z.workload.get("{.items[*]"+nodeReadiness+"}", "nodes")).Should(Equal("True True True True True True"))
	g.Eventually(z.management.get(`{.items[0].status.conditions[?(@.type=="EtcdClusterHealthy")].status}`, "kubeadmcontrolplanes")).Should(Equal("True"))
	for _, zone := range zones {
		g.Expect(z.nodesIn(t, zone, onlyMembers)).To(HaveLen(1))
	}
	g.Eventually(z.workload.get("{.items[*].spec.taints[?(@.effect=='NoExecute')].key}", "nodes")).Should(BeEmpty())
	z.workload.run(t, "scale", "deployment/web", "--replicas", "0")
	g.Eventually(z.workload.get("{.items}", "pods")).Should(Equal("[]"))
	z.workload.runWeb(t, z.image, 3)
	z.workload.expectPodsToEcho(t)
}

func TestZones(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	u := newUser(t)
	z := newZoned(t, u, "--remediation")
	_, hostPort := z.workload.webAddresses(t)
	timed := func(t *testing.T, args ...string) {
		began := time.Now()
		u.run(t, args...)
		t.Logf("%s took %.1f s", args[:2], time.Since(began).Seconds())
	}
	reaches := func(from, to string) bool {
		_, err := try("", "docker", "exec", from, "curl", "--silent", "--insecure", "--max-time", "2", "https://"+to+":10250")
		return err == nil
	}

	phase(t, "a connection whose peer is slow to read is not taken for a lost one", func(t *testing.T, g *WithT) {
		worker := z.nodesIn(t, "fd1", "")[0]
		z.workload.run(t, "run", "slow", "--restart", "Never", "--image", z.image, "--overrides", `{"spec":{"nodeName":"`+worker+`"}}`)
		z.workload.run(t, "wait", "pod/slow", "--for", "condition=Ready")
		const size = 64 << 20
		g.Expect(u.current.feed(t, strings.Repeat("x", size), "exec", "--stdin", "slow", "--", "/probe", "dawdle", "15s")).To(Equal(fmt.Sprint(size)))
		z.workload.run(t, "delete", "pod/slow", "--now")
	})

	phase(t, "an isolated zone keeps running, and its work moves", func(t *testing.T, g *WithT) {
		inside, outside := z.nodesIn(t, "fd2", ""), z.nodesIn(t, "fd3", "")
		// These go round the members, so some are to the one that is about to go silent.
		var watches []*exec.Cmd
		for range 6 {
			watch := newCommand(filepath.Join(bin, "kubectl"), "--kubeconfig", u.kubeconfig, "get", "--raw", "/api/v1/namespaces?watch=true")
			watch.Env = append(os.Environ(), "HTTP2_READ_IDLE_TIMEOUT_SECONDS=0")
			started, err := watch.StdoutPipe()
			g.Expect(errors.Join(err, watch.Start())).To(Succeed())
			defer func() { _ = watch.Process.Kill() }()
			g.Expect(started.Read(make([]byte, 1))).To(Equal(1))
			watches = append(watches, watch)
		}
		ended := make(chan error, len(watches))
		for _, watch := range watches {
			go func() { ended <- watch.Wait() }()
		}
		z.writeThroughout(t, func() {
			timed(t, "zone", "isolate", "dev", "fd2")
			g.Eventually(ended).WithTimeout(time.Minute).Should(Receive(), "haproxy ends a connection to a silent member")
			g.Expect([]bool{reaches(inside[0], inside[1]), reaches(inside[0], outside[0]), reaches(outside[0], inside[0])}).To(Equal([]bool{true, false, false}))
			g.Expect(u.run(t, "status")).To(ContainSubstring("ZoneIsolated"))
			u.expectFailure(t, "capdock zone up dev fd2", "stop", "dev")
			expectWeb(t, "127.0.0.1", hostPort)
			z.expectPodsToLeave(t, inside)
			timed(t, "zone", "up", "dev", "fd2")
		})
		z.expectWhole(t)
		g.Expect(z.nodesIn(t, "fd2", "")).To(Equal(inside))
	})

	phase(t, "a zone that is down for a moment keeps its machines", func(t *testing.T, g *WithT) {
		inside := z.nodesIn(t, "fd3", "")
		timed(t, "zone", "down", "dev", "fd3")
		g.Expect(docker(t, "inspect", "--format", "{{.State.Running}}", inside[0], inside[1])).To(Equal("false\nfalse"))
		timed(t, "zone", "up", "dev", "fd3")
		g.Expect(reaches(inside[0], inside[1])).To(BeTrue())
		z.expectWhole(t)
		g.Expect(z.nodesIn(t, "fd3", "")).To(Equal(inside))
	})

	phase(t, "in a long outage the worker is replaced elsewhere, and the control-plane node once the zone is back", func(t *testing.T, g *WithT) {
		inside := z.nodesIn(t, "fd1", "")
		z.writeThroughout(t, func() {
			timed(t, "zone", "down", "dev", "fd1")
			z.expectPodsToLeave(t, inside)
			expectWeb(t, "127.0.0.1", hostPort)
			g.Eventually(z.workload.get("{.items[*]"+nodeReadiness+"}", "nodes")).Should(Equal("True True True True True"))
			g.Expect(z.nodesIn(t, "fd1", "")).To(BeEmpty())
			timed(t, "zone", "up", "dev", "fd1")
		})
		z.expectWhole(t)
	})
}
