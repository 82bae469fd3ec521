//go:build e2e && multihost

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const secondHost, thirdHost = "tcp://192.0.2.2:2376", "ssh://root@192.0.2.3/run/capdock-host3/docker.sock"

// onHost runs docker against one of the engines of hack/hosts.sh. The test itself runs on the first.
func onHost(t *testing.T, host int, args ...string) string {
	t.Helper()
	return docker(t, append([]string{"--host", fmt.Sprintf("unix:///run/capdock-host%d/docker.sock", host)}, args...)...)
}

func nodesOnHost(t *testing.T, host int) []string {
	t.Helper()
	return strings.Fields(onHost(t, host, "ps", "--all", "--filter", "label=capdock.io/docker-machine", "--format", "{{.Names}}"))
}

const onlyWorkers = ",!node-role.kubernetes.io/control-plane"

func TestSeveralHosts(t *testing.T) {
	buildProbeImage(t)
	u := newUser(t)
	engines := []string{
		"--engine", "fd2=" + secondHost + "," + filepath.Join(bin, "hosts", "2"),
		"--engine", "fd3=" + thirdHost + "," + filepath.Join(bin, "hosts", "3"),
	}
	u.expectFailure(t, "--driver overlay --attachable", append([]string{"up", "bridged", "--network", "capdock"}, engines...)...)
	u.run(t, "down", "bridged")

	z := newZoned(t, u, append(engines, "--network", "hosts")...)
	_, hostPort := z.workload.webAddresses(t)
	lose := func(t *testing.T, host int) (recoverIt func()) {
		script(t, "hosts.sh", "lose", fmt.Sprint(host))
		recoverIt = sync.OnceFunc(func() { script(t, "hosts.sh", "recover", fmt.Sprint(host)) })
		t.Cleanup(recoverIt)
		return recoverIt
	}
	whole := func(t *testing.T, recoverIt func()) {
		began := time.Now()
		recoverIt()
		z.expectWhole(t)
		t.Logf("whole, with new pods checked, after %.0f s", time.Since(began).Seconds())
	}

	phase(t, "each zone is on its host, and large packets cross between them", func(t *testing.T, g *WithT) {
		u.run(t, "load", "dev", probeImage)
		for i, zone := range zones {
			g.Expect(nodesOnHost(t, i+1)).To(ConsistOf(z.nodesIn(t, zone, "")))
			onHost(t, i+1, "exec", nodesOnHost(t, i+1)[0], "crictl", "inspecti", probeImage)
		}
		g.Expect(strings.Fields(z.workload.value(t, "{.items[*].spec.nodeName}", "pods"))).To(ConsistOf(z.workers(t)))
		z.workload.expectPodsToEcho(t)
		expectWeb(t, "127.0.0.1", hostPort)
	})

	phase(t, "a volume stays on its engine, and its pod is scheduled there", func(t *testing.T, g *WithT) {
		remote := z.nodesIn(t, "fd2", onlyWorkers)[0]
		others := slices.DeleteFunc(z.workers(t), func(name string) bool { return name == remote })
		z.workload.run(t, append([]string{"cordon"}, others...)...)
		d := createDatabase(t, z.workload, probeImage, 1)
		z.workload.run(t, append([]string{"uncordon"}, others...)...)
		u.run(t, "node", "replace", "dev", remote)
		d.expectRecords(t)
		g.Expect(d.getNode(t, 0)).To(And(Not(Equal(remote)), BeElementOf(nodesOnHost(t, 2))))
		z.workload.run(t, "delete", "statefulset/database")
		z.expectWhole(t)
	})

	phase(t, "another host's prune leaves the nodes alone", func(t *testing.T, g *WithT) {
		t.Setenv("DOCKER_HOST", "unix:///run/capdock-host2/docker.sock")
		g.Expect(u.run(t, "prune", "--yes")).To(ContainSubstring("Left alone"))
		g.Expect(nodesOnHost(t, 2)).To(HaveLen(2))
	})

	for _, host := range []int{2, 3} {
		phase(t, fmt.Sprint("host ", host, " is lost"), func(t *testing.T, g *WithT) {
			zone := zones[host-1]
			inside, member := z.nodesIn(t, zone, ""), z.nodesIn(t, zone, onlyMembers)[0]
			var recoverIt func()
			z.writeThroughout(t, func() {
				recoverIt = lose(t, host)
				g.Eventually(z.management.condition("dockermachine/"+member, "Ready")).WithTimeout(time.Minute).Should(HavePrefix("False DockerUnreachable: The engine at"))
				if host == 3 {
					// The provider starts afresh, with nothing but the objects to go by.
					docker(t, "stop", "capdock-manager")
					// Swarm can fail to attach a container to an overlay network that it is still detaching it from.
					g.Eventually(try).WithArguments("", "docker", "start", "capdock-manager").WithTimeout(2 * time.Minute).ShouldNot(BeEmpty())
				}
				// Work on the others goes on.
				published := freePort(t)
				g.Eventually(func() (string, error) {
					return z.management.try("", "patch", "cluster/dev", "--type=json", "--patch", `[{"op":"add","path":"/spec/topology/variables/0","value":`+
						variable("publishedPorts", fmt.Sprintf(`[{"hostPort":%d,"nodePort":30080}]`, published))+`}]`)
				}).ShouldNot(BeEmpty())
				expectWeb(t, "127.0.0.1", published)
				z.management.run(t, "patch", "cluster/dev", "--type=json", "--patch", `[{"op":"remove","path":"/spec/topology/variables/0"}]`)
				z.expectPodsToLeave(t, inside)
				expectWeb(t, "127.0.0.1", hostPort)
				g.Expect(run(t, "", "sh", "-c", "docker cp dev-lb:/usr/local/etc/haproxy/haproxy.cfg - | tar -xO")).To(ContainSubstring("server " + member))
			})
			whole(t, recoverIt)
			g.Expect(nodesOnHost(t, host)).To(ConsistOf(inside))
		})
	}

	phase(t, "the load balancer's host is lost", func(t *testing.T, g *WithT) {
		inside, member := z.nodesIn(t, "fd1", ""), z.nodesIn(t, "fd2", onlyMembers)[0]
		podOn := func(host int) string {
			worker := z.nodesIn(t, zones[host-1], onlyWorkers)[0]
			return z.workload.value(t, "{.items[0].status.podIP}", "pods", "--field-selector", "spec.nodeName="+worker)
		}
		far := podOn(3)
		recoverIt := lose(t, 1)
		g.Expect(z.workload.try("", "get", "nodes")).Error().To(HaveOccurred())
		// etcd keeps its quorum, a member answers at its own address, and pods go on reaching each other.
		g.Eventually(func() (string, error) {
			return try("", "docker", "--host", "unix:///run/capdock-host2/docker.sock", "exec", member,
				"kubectl", "--server", "https://"+member+":6443", "--request-timeout", "5s", "create", "configmap", "without-the-endpoint")
		}).WithTimeout(time.Minute).ShouldNot(BeEmpty())
		g.Consistently(func() string { return onHost(t, 2, "exec", member, "curl", "--silent", "--max-time", "5", far+":8080") }, time.Minute, 5*time.Second).Should(HavePrefix("web-"))

		whole(t, recoverIt)
		z.workload.run(t, "get", "configmap", "without-the-endpoint")
		expectWeb(t, "127.0.0.1", hostPort)
		g.Expect(nodesOnHost(t, 1)).To(ConsistOf(inside))
	})

	phase(t, "a deletion waits for a lost host, while a new machine goes to another", func(t *testing.T, g *WithT) {
		worker := z.nodesIn(t, "fd2", onlyWorkers)[0]
		recoverIt := lose(t, 2)
		g.Eventually(z.management.condition("dockermachine/"+worker, "Ready")).Should(HavePrefix("False DockerUnreachable"))
		z.management.run(t, "annotate", "machine/"+worker, "machine.cluster.x-k8s.io/exclude-node-draining=")
		z.management.run(t, "delete", "machine/"+worker, "--wait=false")
		z.set(t, "/spec/topology/workers/machineDeployments/0/replicas", "4")
		g.Eventually(func() int { return len(z.workers(t)) }).Should(BeNumerically(">=", 4))
		g.Expect(z.management.value(t, "{.metadata.finalizers} {.metadata.deletionTimestamp}", "dockermachine/"+worker)).To(MatchRegexp(`dockermachine.* \d`))
		recoverIt()
		g.Eventually(func() []string { return nodesOnHost(t, 2) }).ShouldNot(ContainElement(worker))
		u.run(t, "up", "--workers", "3")
	})

	phase(t, "stop, start, logs and down reach every host", func(t *testing.T, g *WithT) {
		u.run(t, "stop", "dev")
		g.Expect(onHost(t, 3, "ps", "--quiet")).To(BeEmpty())
		// A host that is lost meanwhile keeps only its own nodes down.
		recoverIt := lose(t, 2)
		u.expectFailure(t, "The engine at tcp://.* does not answer", "start", "dev")
		z.workload.run(t, "create", "configmap", "on-two-hosts")
		recoverIt()
		u.run(t, "logs", "dev", "--out", "bundle")
		g.Expect(run(t, "", "cat", filepath.Join(u.home, "bundle", nodesOnHost(t, 3)[0], "kubelet.log"))).To(ContainSubstring("kubelet"))
		u.run(t, "down", "dev")
		expectHostsEmpty(t)
	})

	phase(t, "a lone worker is replaced on the engine of its volume", func(t *testing.T, g *WithT) {
		u.run(t, append([]string{"up", "last", "--workers", "2", "--network", "hosts"}, engines...)...)
		u.run(t, "load", "last", probeImage)
		u.current.run(t, "cordon", "--selector=topology.kubernetes.io/zone=fd1")
		d := createDatabase(t, u.current, probeImage, 1)
		u.current.run(t, "uncordon", "--selector=topology.kubernetes.io/zone=fd1")
		management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}
		management.run(t, "annotate", "machine/"+d.getNode(t, 0), "cluster.x-k8s.io/delete-machine=")
		u.expectFailure(t, "No node that accepts pods can mount .*data-database-0", "up", "last", "--workers", "1")
		u.run(t, "node", "replace", "last", listWorkers(t, u.current)[0])
		d.expectRecords(t)
		g.Expect(d.getNode(t, 0)).To(BeElementOf(nodesOnHost(t, 2)))
	})

	phase(t, "down --all keeps the plane until every host is clean", func(t *testing.T, g *WithT) {
		u.run(t, "up", "last", "--workers", "3")
		recoverIt := lose(t, 3)
		u.expectFailure(t, "the plane is kept", "down", "--all", "--yes")
		g.Expect(nodesOnHost(t, 2)).To(BeEmpty())
		recoverIt()
		g.Expect(nodesOnHost(t, 3)).NotTo(BeEmpty())
		u.run(t, "down", "--all", "--yes")
		expectHostsEmpty(t)
	})
}

func expectHostsEmpty(t *testing.T) {
	t.Helper()
	for host := 1; host <= 3; host++ {
		NewWithT(t).Expect(onHost(t, host, "ps", "--all", "--quiet", "--filter", "label=capdock.io/cluster")).To(BeEmpty())
		NewWithT(t).Expect(onHost(t, host, "volume", "ls", "--quiet", "--filter", "label=capdock.io/cluster")).To(BeEmpty())
	}
}

func (z zoned) workers(t *testing.T) []string {
	t.Helper()
	return strings.Fields(z.workload.value(t, "{.items[*].metadata.name}", "nodes", "--selector", "!node-role.kubernetes.io/control-plane"))
}
