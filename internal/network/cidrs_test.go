package network

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
)

func TestClusterCIDRs(t *testing.T) {
	g := NewWithT(t)
	pods := func(blocks ...string) ClusterCIDRs { return ClusterCIDRs{Pods: blocks} }
	dockerNetwork := container.Network{Name: "lab", Subnet: netip.MustParsePrefix("172.30.0.0/16"), Subnet6: netip.MustParsePrefix("fd00:1::/64")}

	g.Expect(pods("10.244.0.0").Validate()).To(MatchError(ContainSubstring("pods.cidrBlocks[0]")))
	g.Expect(ClusterCIDRs{Pods: []string{"10.0.0.0/8"}, Services: []string{"10.96.0.0/16"}}.Validate()).To(MatchError(MatchRegexp("10.0.0.0/8.*10.96.0.0/16")))

	g.Expect(pods("10.244.0.0/16", "fd00:2::/56").CheckOverlap(dockerNetwork)).To(Succeed())
	for _, block := range []string{"172.30.0.0/18", "172.16.0.0/12", "fd00:1::/56"} {
		g.Expect(pods(block).CheckOverlap(dockerNetwork)).To(MatchError(MatchRegexp(block + `.* overlaps subnet \S+ of Docker network "lab"`)))
	}
	g.Expect(pods().CheckOverlap(container.Network{Subnet: netip.MustParsePrefix("10.100.0.0/24")})).To(MatchError(ContainSubstring("10.96.0.0/12")))

	g.Expect(pods("10.244.0.0/23", "::/0").CheckNodeCount(2, nil)).To(Succeed())
	g.Expect(pods("10.244.0.0/23").CheckNodeCount(3, nil)).To(MatchError(ContainSubstring("capacity for 2 of the 3 nodes")))
	g.Expect(pods("10.244.0.0/25").CheckNodeCount(1, nil)).To(MatchError(ContainSubstring("capacity for 0")))
	g.Expect(pods("10.244.0.0/16", "fd00::/64").CheckNodeCount(2, nil)).To(MatchError(ContainSubstring("cidrBlocks[1]")))
	g.Expect(pods("10.244.0.0/24").CheckNodeCount(4, map[string]string{"node-cidr-mask-size": "26"})).To(Succeed())
}
