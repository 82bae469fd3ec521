package doctor

import (
	"context"
	"fmt"
	"net/netip"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

type machine struct {
	*fake.Engine
	host      container.Host
	err       error
	address   string
	instances string
	free      uint64
	routes    string
}

func (m *machine) Host(context.Context) (container.Host, error) { return m.host, m.err }

func (*machine) Network(context.Context, string) (container.Network, error) {
	return container.Network{Subnet: netip.MustParsePrefix("198.18.0.0/16"), Device: "br-ours"}, nil
}

func route(device, destination, mask string) string {
	return fmt.Sprintf("%s\t%s\t00000000\t0001\t0\t0\t0\t%s\t0\t0\t0   \n", device, destination, mask)
}

func TestEachFindingHasItsFix(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*machine)
		want string
	}{
		"a healthy host":                  {func(*machine) {}, "^$"},
		"no engine":                       {func(m *machine) { m.err = container.ErrUnreachable }, "^failure engine .*Start Docker"},
		"a remote engine":                 {func(m *machine) { m.address = "tcp://build:2376" }, "^failure engine .*local socket"},
		"S24 few instances":               {func(m *machine) { m.instances = "128\n" }, "^warning inotify .*sysctl fs.inotify.max_user_instances=512"},
		"a VM's limits":                   {func(m *machine) { m.instances, m.host.InDesktopVM = "128\n", true }, "^$"},
		"S27 rootless on v1":              {func(m *machine) { m.host.Rootless, m.host.CgroupV2 = true, false }, "^failure cgroups .*unified_cgroup_hierarchy"},
		"S27 nothing delegated":           {func(m *machine) { m.host.Rootless, m.host.CanLimit = true, false }, "^failure cgroups .*Delegate=yes"},
		"a route into our network":        {func(m *machine) { m.routes = route("tun0", "000012C6", "00FFFFFF") }, "^failure routes .*198.18.0.0/24 through tun0.*network create"},
		"a route to an unused part of it": {func(m *machine) { m.routes = route("tun0", "000512C6", "00FFFFFF") }, "^warning routes .*198.18.5.0/24"},
		"a route around it":               {func(m *machine) { m.routes = route("tun0", "000000C6", "000000FF") }, "^warning routes .*198.0.0.0/8"},
		"half a default route": {func(m *machine) {
			m.routes = route("tun0", "00000080", "00000080")
		}, "^$"},
		"little memory":           {func(m *machine) { m.host.MemoryBytes = 2 << 30 }, "^warning memory .*4 GiB"},
		"a disk that is too full": {func(m *machine) { m.free = 1 << 30 }, "^failure disk .*docker system df"},
	} {
		t.Run(name, func(t *testing.T) {
			m := &machine{Engine: fake.New(), address: "unix:///docker.sock", instances: "1024\n", free: 50 << 30, host: container.Host{
				OS: "linux", Product: "Docker 29", CPUs: 4, MemoryBytes: 8 << 30, CgroupV2: true, CanLimit: true,
			}}
			test.edit(m)
			d := Doctor{Engine: m, Address: m.address, FreeBytes: func(string) (uint64, error) { return m.free, nil }, Proc: fstest.MapFS{
				"net/route":                         {Data: []byte("Iface\tDestination\tGateway\n" + route("br-ours", "000012C6", "0000FFFF") + m.routes)},
				"sys/fs/inotify/max_user_instances": {Data: []byte(m.instances)}, "sys/fs/inotify/max_user_watches": {Data: []byte("524288")},
			}}
			var problems string
			for _, result := range append(d.Quick(t.Context()), d.Routes(t.Context())) {
				if result.Level != OK {
					problems += fmt.Sprintln(result.Level, result.Check, result.Finding, result.Fix)
				}
			}
			NewWithT(t).Expect(problems).To(MatchRegexp(test.want))
		})
	}
}

func TestMissingImagesAreNamed(t *testing.T) {
	NewWithT(t).Expect(Doctor{Engine: fake.New("here")}.Images(t.Context(), []string{"here", "absent"})).
		To(And(HaveField("Level", Warning), HaveField("Finding", "missing absent")))
}
