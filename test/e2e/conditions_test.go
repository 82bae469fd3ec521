//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/loadbalancer"
)

// expectFailure runs a command that must end by itself, with a message that matches.
func (u *user) expectFailure(t *testing.T, want string, args ...string) {
	t.Helper()
	began := time.Now()
	output, code := u.try("", args...)
	t.Logf("capdock %s ended after %.1f s: %s", args[0], time.Since(began).Seconds(), output[max(0, strings.LastIndex(output, "Error:")):])
	NewWithT(t).Expect(fmt.Sprint(code, " ", output)).To(And(MatchRegexp("(?s)^1 .*"+want), Not(ContainSubstring("timed out"))))
}

// together runs commands at once, and returns each one's exit code and output.
func (u *user) together(lines ...string) []string {
	results := make([]string, len(lines))
	var commands sync.WaitGroup
	for i, line := range lines {
		commands.Go(func() {
			output, code := u.try("", strings.Fields(line)...)
			results[i] = fmt.Sprint(code, " ", output)
		})
	}
	commands.Wait()
	return results
}

func listen(t *testing.T, address string) (free func()) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	free = func() { _ = listener.Close() }
	t.Cleanup(free)
	return free
}

// addBareCluster adds one that has only a load balancer, and returns a reader of its Ready condition.
func addBareCluster(t *testing.T, management kubectl, name, spec string) func() (string, error) {
	t.Helper()
	management.apply(t, manifest(t, "no-machines.yaml", "NAME", name, "SPEC", spec))
	return management.condition("dockercluster/"+name, "Ready")
}

func TestHardConditions(t *testing.T) {
	needPrivateEngine(t)
	withoutTestbed(t)
	before := everythingInDocker(t)
	u := newUser(t)

	phase(t, "Docker has no subnet left", func(t *testing.T, _ *WithT) {
		const label = "capdock.io/test=hoard"
		defer docker(t, "network", "prune", "--force", "--filter", "label="+label)
		for i, err := 0, error(nil); err == nil; i++ {
			_, err = try("", "docker", "network", "create", "--label", label, fmt.Sprint("hoard-", i))
		}
		u.expectFailure(t, "pools are used up.*docker network create --subnet", "init")
	})

	phase(t, "the plane's names are taken", func(t *testing.T, _ *WithT) {
		docker(t, "volume", "create", "capdock-plane")
		u.expectFailure(t, "volume named capdock-plane.*not the plane's", "init")
		docker(t, "volume", "rm", "capdock-plane")
		squatter := docker(t, "create", "--name", "capdock-apiserver", loadbalancer.DefaultImage)
		u.expectFailure(t, "container named capdock-apiserver.*rename it", "init")
		docker(t, "rm", squatter)
	})

	phase(t, "commands race to make the plane and clusters", func(t *testing.T, g *WithT) {
		g.Expect(u.together("up a --workers 0", "up a --workers 0", "up b --workers 0", "init", "prune --yes")).To(HaveEach(HavePrefix("0 ")))
		g.Expect(u.current.run(t, "config", "get-contexts", "--output", "name")).To(Equal("capdock-a\ncapdock-b"))
		g.Expect(u.together("down b", "down b", "stop a", "stop a")).To(HaveEach(HavePrefix("0 ")))
		g.Expect(u.together("start a", "up a", "start")).To(HaveEach(HavePrefix("0 ")))
		g.Expect(u.together("stop a", "down a")).To(ConsistOf(MatchRegexp("^[01] "), HavePrefix("0 ")))
		g.Expect(docker(t, "ps", "--all", "--quiet", "--filter", "label=capdock.io/cluster-id")).To(BeEmpty())
	})
	management := u.plane(t).kubectl()

	phase(t, "the plane's port is taken, and its network removed, while it is stopped", func(t *testing.T, _ *WithT) {
		address := docker(t, "port", "capdock-apiserver", "6443")
		u.run(t, "stop")
		docker(t, "network", "rm", "capdock")
		free := listen(t, address)
		u.expectFailure(t, "port .* is in use; end what holds it", "start")
		free()
		u.run(t, "start")
	})

	phase(t, "S19 a chosen port is taken", func(t *testing.T, g *WithT) {
		free := listen(t, "127.0.0.1:19443")
		path := filepath.Join(u.home, "port.yaml")
		g.Expect(os.WriteFile(path, []byte(manifest(t, "no-machines.yaml", "NAME", "port", "SPEC", "{loadBalancer: {hostPort: 19443}}")), 0o600)).To(Succeed())
		u.expectFailure(t, "Port 19443 .*spec.loadBalancer.hostPort", "up", "-f", path, "--timeout", "1m")
		free()
		g.Eventually(management.condition("dockercluster/port", "Ready")).WithTimeout(time.Minute).Should(HavePrefix("True"))
		g.Expect(docker(t, "port", "port-lb", "6443")).To(Equal("127.0.0.1:19443"))
		u.run(t, "down", "port")
	})

	phase(t, "S15 a chosen network is used up, and stays when its clusters go", func(t *testing.T, g *WithT) {
		docker(t, "network", "create", "--subnet", "172.31.252.0/28", "lab")
		defer docker(t, "network", "rm", "lab")
		const spec = "{network: {name: lab}}"
		for i := range 4 {
			g.Eventually(addBareCluster(t, management, fmt.Sprint("lab-", i), spec)).Should(HavePrefix("True"))
		}
		g.Expect(docker(t, "network", "inspect", "lab")).To(ContainSubstring("capdock-manager"))
		fifth := addBareCluster(t, management, "lab-4", spec)
		g.Eventually(fifth).WithTimeout(time.Minute).Should(MatchRegexp("^False NetworkFull.*all 4 addresses.*larger subnet"))
		u.run(t, "down", "lab-0")
		g.Eventually(fifth).WithTimeout(time.Minute).Should(HavePrefix("True"))
		management.run(t, "delete", "clusters", "--all")
	})

	phase(t, "a route of the host overlaps our network", func(t *testing.T, _ *WithT) {
		subnet := netip.MustParsePrefix(docker(t, "network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", "capdock"))
		route := netip.PrefixFrom(subnet.Addr(), subnet.Bits()+4).String()
		run(t, "", "ip", "route", "add", route, "dev", "lo")
		defer run(t, "", "ip", "route", "delete", route)
		u.expectFailure(t, "route to "+route+" through lo.*docker network create", "up")
	})

	phase(t, "the disk is full", func(t *testing.T, g *WithT) {
		volumes := docker(t, "info", "--format", "{{.DockerRootDir}}") + "/volumes"
		run(t, "", "sh", "testdata/small-disk.sh", volumes)
		defer run(t, "", "umount", "--recursive", volumes)
		defer u.run(t, "down", "dev")
		u.expectFailure(t, "disk is full.*docker system df", "up", "--workers", "0", "--timeout", "2m")
		run(t, "", "mount", "-o", "remount,size=3g", volumes)
		g.Eventually(management.get("{.items[*].status.initialization.provisioned}", "dockermachines")).WithTimeout(3 * time.Minute).Should(Equal("true"))
		u.run(t, "up")
	})

	phase(t, "down --all ends an up that is under way, and leaves nothing", func(t *testing.T, g *WithT) {
		up := make(chan []string, 1)
		go func() { up <- u.together("up --timeout 3m") }()
		g.Eventually(management.get("{.items[*].status.addresses}", "dockermachines")).WithPolling(200 * time.Millisecond).ShouldNot(BeEmpty())
		u.run(t, "down", "--all", "--yes")
		g.Expect(<-up).To(ConsistOf(MatchRegexp("(?s)^1 .*there is no management plane")))
		g.Expect(everythingInDocker(t)).To(ConsistOf(before))
	})
}
