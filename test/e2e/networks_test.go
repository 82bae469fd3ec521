//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

func TestIPFamilies(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	before := everythingInDocker(t)
	u := newUser(t)
	families := func(addresses []string) (are6 []bool) {
		for _, address := range addresses {
			are6 = append(are6, netip.MustParseAddr(address).Is6())
		}
		return are6
	}
	for family, want := range map[string][]bool{"ipv6": {true}, "dual": {false, true}} {
		phase(t, family, func(t *testing.T, g *WithT) {
			port := freePort(t)
			u.run(t, "up", family, "--ip-family", family, "--control-planes", map[string]string{"ipv6": "3", "dual": "1"}[family], "--workers", "2", "--publish", fmt.Sprint(port, ":30080"))
			u.run(t, "load", family, probeImage)
			u.current.runWeb(t, probeImage, 2)
			check := func() {
				g.Expect(families(strings.Fields(u.current.value(t, "{.items[0].status.podIPs[*].ip}", "pods")))).To(Equal(want))
				u.current.expectPodsToEcho(t)
				g.Expect(u.current.run(t, "exec", "deployment/web", "--", "/probe", "http://web")).To(HavePrefix("web-"))
				addresses, hostPort := u.current.webAddresses(t)
				g.Expect(families(addresses)).To(Equal(want))
				for _, address := range addresses {
					expectWeb(t, address, 80)
				}
				expectWeb(t, "127.0.0.1", hostPort)
				expectWeb(t, "127.0.0.1", port)
			}
			check()
			u.run(t, "stop", family)
			u.run(t, "start", family)
			u.current.run(t, "delete", "pods", "--all")
			u.current.runWeb(t, probeImage, 2)
			check()

			output, _ := u.try("", "up", family, "--ip-family", "ipv4")
			g.Expect(output).To(ContainSubstring("has another IP family"))
			u.run(t, "down", family)
			g.Expect(docker(t, "network", "ls", "--quiet", "--filter", "name=capdock-ipv6")).To(BeEmpty())
		})
	}
	u.run(t, "down", "--all", "--yes")
	NewWithT(t).Expect(everythingInDocker(t)).To(ConsistOf(before))
}

// S15
func TestChosenNetwork(t *testing.T) {
	withoutTestbed(t)
	const network = "capdock-e2e-lab"
	docker(t, "network", "create", "--subnet", "172.31.250.0/24", network)
	t.Cleanup(func() { docker(t, "network", "rm", network) })
	g, u := NewWithT(t), newUser(t)

	output, _ := u.try("", "up", "six", "--network", network, "--ip-family", "ipv6")
	g.Expect(output).To(ContainSubstring("Network %s has no IPv6 subnet", network))
	u.run(t, "down", "six")

	u.run(t, "up", "--network", network)
	g.Expect(u.nodes(t, `.status.addresses[?(@.type=="InternalIP")].address`)).To(And(HaveLen(2), HaveEach(HavePrefix("172.31.250."))))
	u.run(t, "down", "dev")
	g.Expect(docker(t, "network", "inspect", network, "--format", "{{len .Containers}}")).To(Equal("0"))
}

// S16, on a second engine that manages ip6tables, as Docker does from 27, and whose ip6tables has no table for NAT.
func TestHostWithoutIPv6NAT(t *testing.T) {
	needPrivateEngine(t)
	withoutTestbed(t)
	g, programs := NewWithT(t), t.TempDir()
	ip6tables, err := exec.LookPath("ip6tables")
	g.Expect(err).NotTo(HaveOccurred())
	const refusal = "can't initialize ip6tables table nat"
	wrap := func(check string) {
		g.Expect(os.WriteFile(filepath.Join(programs, "ip6tables"), fmt.Appendf(nil, "#!/bin/sh\n%s\nexec %s \"$@\"\n", check, ip6tables), 0o700)).To(Succeed())
	}
	// Docker 26, unlike later ones, would not start without the table.
	wrap("")
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	useNewEngine(t, "--experimental", "--ip6tables")
	wrap(fmt.Sprintf("case $* in *'-t nat'*) echo %q && exit 3 ;; esac", refusal))

	u := newUser(t)
	u.run(t, "up", "--workers", "0")
	u.expectFailure(t, "Docker cannot make an IPv6 network.*"+refusal, "up", "six", "--ip-family", "dual")
	u.run(t, "down", "six")
}

// S15
func TestManagementClusterOnAnotherNetwork(t *testing.T) {
	needPrivateEngine(t)
	withoutTestbed(t)
	useNewEngine(t)
	docker(t, "network", "create", "--subnet", "172.31.249.0/24", "lab")
	for _, name := range []string{"KIND_EXPERIMENTAL_DOCKER_NETWORK", "CAPDOCK_MANAGEMENT_NETWORK"} {
		t.Setenv(name, "lab")
	}
	useNewTestbed(t, "lab")

	g, c := NewWithT(t), newCluster(t, "guest")
	c.management.apply(t, c.generate(t, 1, 0))
	c.awaitNodes(t, 1)
	g.Expect(c.management.value(t, "{.spec.network.name}", "dockercluster/guest")).To(Equal("lab"))
	c.delete(t)
	g.Expect(strings.Fields(docker(t, "network", "ls", "--format", "{{.Name}}"))).To(ConsistOf("bridge", "host", "lab", "none"))
}

// useNewEngine moves a test, and the commands that it runs, to an engine that has only images.
func useNewEngine(t *testing.T, flags ...string) {
	t.Helper()
	const data, host = "/var/lib/capdock-spare", "unix:///run/capdock-spare/docker.sock"
	g := NewWithT(t)
	g.Expect(errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(data+"/flags", []byte(strings.Join(flags, "\n")), 0o600))).To(Succeed())
	t.Setenv("CAPDOCK_ENGINE", "spare")
	script(t, "engine.sh", "up")
	t.Cleanup(func() {
		script(t, "engine.sh", "down")
		g.Expect(os.RemoveAll(data)).To(Succeed())
	})
	images := append([]string{loadbalancer.DefaultImage, "kindest/node:" + kubernetesVersion}, management.Images...)
	run(t, "", "sh", append([]string{"-c", `docker save "$@" | docker --host "$0" load`, host}, images...)...)

	inEngine = []string{filepath.Join(bin, "..", "hack", "engine.sh"), "run"}
	t.Cleanup(func() { inEngine = nil })
}
