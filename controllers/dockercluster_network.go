package controllers

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

func rangesOf(cluster *clusterv1.Cluster) []string {
	return slices.Concat(cluster.Spec.ClusterNetwork.Services.CIDRBlocks, cluster.Spec.ClusterNetwork.Pods.CIDRBlocks)
}

// family is an IP family, as the number of bits in its addresses.
type family int

const (
	ipv4 family = 32
	ipv6 family = 128
)

// familiesOf returns a cluster's IP families. The first is that of its API server and of a plain Service.
func familiesOf(cluster *clusterv1.Cluster) (families []family) {
	for _, block := range rangesOf(cluster) {
		if prefix, err := netip.ParsePrefix(block); err == nil && !slices.Contains(families, family(prefix.Addr().BitLen())) {
			families = append(families, family(prefix.Addr().BitLen()))
		}
	}
	if len(families) == 0 {
		return []family{ipv4}
	}
	return families
}

func hasIPv6(cluster *clusterv1.Cluster) bool { return slices.Contains(familiesOf(cluster), ipv6) }

// addressOf is not valid for a container that lacks the family.
func (f family) addressOf(c container.Container) netip.Addr {
	if f == ipv6 {
		return c.Address6
	}
	return c.Address()
}

// rangeIn returns the first of the family, if there is one.
func (f family) rangeIn(blocks []string) netip.Prefix {
	for _, block := range blocks {
		if prefix, err := netip.ParsePrefix(block); err == nil && prefix.Addr().BitLen() == int(f) {
			return prefix
		}
	}
	return netip.Prefix{}
}

func (c *clusterPass) checkRanges() error {
	// A cluster that already runs is not stopped by a rule that is newer than it.
	if err := getCIDRs(c.cluster).Validate(); err != nil && !c.dockerCluster.IsPlaced() {
		return stalled("UnsupportedNetwork", "The Cluster's %v", err)
	}
	ranges := c.cluster.Spec.ClusterNetwork
	if hasIPv6(c.cluster) && !ipv6.rangeIn(ranges.Services.CIDRBlocks).IsValid() {
		return stalled("UnsupportedNetwork", "With IPv6, the Cluster's spec.clusterNetwork.services.cidrBlocks needs an IPv6 range too, such as fd00:10:96::/112")
	}
	for _, f := range familiesOf(c.cluster) {
		if c.dockerCluster.Spec.Network.Pods == infrav1.PodNetworkBuiltIn && !f.rangeIn(ranges.Pods.CIDRBlocks).IsValid() {
			return stalled("PodRangeMissing", "The built-in pod network needs the Cluster's spec.clusterNetwork.pods.cidrBlocks to have a range such as %s",
				map[family]string{ipv4: "10.244.0.0/16", ipv6: "fd00:10:244::/56"}[f])
		}
	}
	return nil
}

func getCIDRs(cluster *clusterv1.Cluster) network.ClusterCIDRs {
	spec := cluster.Spec.ClusterNetwork
	return network.ClusterCIDRs{Pods: spec.Pods.CIDRBlocks, Services: spec.Services.CIDRBlocks}
}

// checkSubnets rejects a new cluster whose pods or Services could be given addresses of the Docker network.
func (l *loadBalancerLaunch) checkSubnets(ctx context.Context, networkName string) error {
	if l.dockerCluster.IsPlaced() {
		return nil
	}
	dockerNetwork, err := l.Engine.Network(ctx, networkName)
	if err != nil {
		return err
	}
	if err := l.cidrs.CheckOverlap(dockerNetwork); err != nil {
		return stalled(infrav1.RangesOverlapReason, "The Cluster's %v", err).retry(hostRetryDelay)
	}
	return nil
}

// checkNetwork says why a network that the user has chosen will not do. The allocator speaks of one that is missing.
func (p *provider) checkNetwork(ctx context.Context, name string, needsIPv6, spansEngines bool) error {
	if !needsIPv6 && !spansEngines {
		return nil
	}
	switch found, err := p.Engine.Network(ctx, name); {
	case spansEngines && (errors.Is(err, container.ErrNotFound) || (err == nil && !found.SpansEngines)):
		return stalled("NetworkUnusable", `With spec.engines, spec.network.name must be made on this engine, as a Swarm manager, by "docker network create --driver overlay --attachable --subnet CIDR NAME"`).retry(hostRetryDelay)
	case errors.Is(err, container.ErrNotFound):
		return nil
	case err != nil:
		return err
	case needsIPv6 && !network.HasIPv6(found):
		return stalled("NetworkUnusable", `Network %s has no IPv6 subnet of /96 or larger; create it with "--ipv6" and a "--subnet" of each family, or leave spec.network.name out`, name).retry(hostRetryDelay)
	}
	return nil
}

// pinned calls create with the spec on its address or, if it has none, a free one.
func (p *provider) pinned(ctx context.Context, spec container.Spec, withIPv6 bool, create func(container.Spec) error) error {
	return p.addresses.WithAddress(ctx, spec.Network, spec.Address, func(address netip.Addr) (err error) {
		if spec.Address = address; withIPv6 {
			if spec.Address6, err = p.addresses.Address6(ctx, spec.Network, address); err != nil {
				return err
			}
		}
		return create(spec)
	})
}
