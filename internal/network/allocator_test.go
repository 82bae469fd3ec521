package network

import (
	"flag"
	"fmt"
	"net/netip"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestEveryPinnedAddressIsHandedOutOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		bits := rapid.IntRange(22, maxSubnetBits).Draw(t, "bits")
		network := container.Network{Subnet: netip.PrefixFrom(add(netip.IPv4Unspecified(), rapid.Uint32().Draw(t, "base")), bits).Masked()}
		size := uint32(1) << (32 - bits)
		if half := rapid.IntRange(-1, 1).Draw(t, "Docker's half"); half >= 0 {
			network.Dynamic = netip.PrefixFrom(add(network.Subnet.Addr(), uint32(half)*size/2), bits+1)
		}

		taken := map[netip.Addr]bool{network.Subnet.Addr(): true, network.Subnet.Addr().Next(): true, add(network.Subnet.Addr(), size-1): true}
		start, isTaken := rapid.Uint32().Draw(t, "start"), func(address netip.Addr) bool { return taken[address] }
		for range size / 4 {
			address, err := freeAddress(network, start, isTaken)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(network.Subnet.Contains(address) && !network.Dynamic.Contains(address) && !taken[address]).To(BeTrue(), "%s", address)
			taken[address] = true
		}
		g.Expect(freeAddress(network, start, isTaken)).Error().To(MatchError(ContainSubstring("larger subnet")))
	})
}

func TestStoppedContainersKeepTheirAddressesAndTheNetwork(t *testing.T) {
	g, ctx, engine := NewWithT(t), t.Context(), fake.New("image")
	allocator := &Allocator{Engine: engine}
	create := func(name string) error {
		return allocator.WithAddress(ctx, Own, netip.Addr{}, func(address netip.Addr) error {
			g.Expect(allocator.Release(ctx)).To(Succeed())
			_, err := engine.Create(ctx, container.Spec{Name: name, Image: "image", Network: Own, Address: address})
			return err
		})
	}
	const pinnedInASlash24 = 64
	var group sync.WaitGroup
	for i := range pinnedInASlash24 {
		group.Go(func() { g.Expect(create(fmt.Sprint("c", i))).To(Succeed()) })
	}
	group.Wait()
	g.Expect(create("one-more")).To(MatchError(ContainSubstring("are taken")))

	g.Expect(engine.Calls()["List"]).To(Equal(2), "once for the burst, and once more before giving up")
	g.Expect(engine.Remove(ctx, "c0")).To(Succeed())
	g.Expect(create("in-its-place")).To(Succeed())

	containers, _ := engine.List(ctx, nil)
	addresses := map[netip.Addr]bool{}
	for _, c := range containers {
		g.Expect(allocator.Release(ctx)).To(Succeed())
		g.Expect(engine.Network(ctx, Own)).Error().NotTo(HaveOccurred())
		addresses[c.Address()] = true
		g.Expect(engine.Remove(ctx, c.ID)).To(Succeed())
	}
	g.Expect(addresses).To(HaveLen(pinnedInASlash24))
	g.Expect(allocator.Release(ctx)).To(Succeed())
	g.Expect(engine.Network(ctx, Own)).Error().To(MatchError(container.ErrNotFound))
}

func TestUsersNetworkWithOurNameStays(t *testing.T) {
	g, engine := NewWithT(t), fake.New()
	g.Expect(engine.CreateNetwork(t.Context(), container.Network{Name: Own})).To(Succeed())
	g.Expect((&Allocator{Engine: engine}).Release(t.Context())).To(Succeed())
	g.Expect(engine.Network(t.Context(), Own)).Error().NotTo(HaveOccurred())
}
