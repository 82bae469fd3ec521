package doctor

import (
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

// Routes looks for one, often a VPN's, that competes with our network. Docker avoids only some of
// those that it sees when the network is made.
func (d Doctor) Routes(ctx context.Context) Result {
	ours, err := d.Engine.Network(ctx, network.Own)
	table, tableErr := fs.ReadFile(d.Proc, "net/route")
	if err != nil || tableErr != nil || !strings.Contains(string(table), ours.Device+"\t") {
		return Result{"routes", OK, "not checked: network " + network.Own + " is not on this host", ""}
	}
	fix := fmt.Sprintf(`Remove the route or, at the cost of all your clusters, run "capdock down --all" and then "docker network create --subnet CIDR %s" with a free range.`, network.Own)
	result := Result{"routes", OK, "none competes with " + ours.Subnet.String(), ""}
	for line := range strings.Lines(string(table)) {
		var device, other string
		var destination, mask uint32
		if _, err := fmt.Sscanf(line, "%s %x %s %s %s %s %s %x", &device, &destination, &other, &other, &other, &other, &other, &mask); err != nil {
			continue
		}
		route := netip.PrefixFrom(netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, destination))), bits.OnesCount32(mask))
		// A VPN takes over the default route with two halves.
		if route.Bits() <= 1 || !route.Overlaps(ours.Subnet) || device == ours.Device {
			continue
		}
		finding := fmt.Sprintf("the route to %s through %s overlaps network %s, %s", route, device, network.Own, ours.Subnet)
		if route.Bits() > ours.Subnet.Bits() && d.holdsContainer(ctx, route, ours) {
			return Result{"routes", Failure, finding + ", and takes our containers' traffic", fix}
		}
		result = Result{"routes", Warning, finding + ", so some addresses in one of them cannot be reached", fix}
	}
	return result
}

func (d Doctor) holdsContainer(ctx context.Context, route netip.Prefix, ours container.Network) bool {
	// The plane is about to get the addresses that follow the gateway's.
	first := ours.Subnet.Addr().Next().Next()
	all, _ := d.Engine.List(ctx, nil)
	return route.Contains(first) || slices.ContainsFunc(all, func(c container.Container) bool { return route.Contains(c.Attachments[network.Own]) })
}
