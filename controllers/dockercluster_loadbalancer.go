package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

const (
	// imageLabel keeps the image as it was asked for; Docker shows an id instead once a tag has moved.
	imageLabel = "capdock.io/image"
	// statsPort is where templates written for CAPD serve haproxy's statistics.
	statsPort = 8404
)

func (c *clusterPass) ensureLoadBalancer(ctx context.Context) (err error) {
	endpoint := &c.dockerCluster.Spec.ControlPlaneEndpoint
	endpoint.Port = cmp.Or(endpoint.Port, c.cluster.Spec.ClusterNetwork.APIServerPort, apiServerPort)
	launch := &loadBalancerLaunch{
		provider: c.provider, dockerCluster: c.dockerCluster.DeepCopy(), clusterName: c.cluster.Name,
		needsIPv6: hasIPv6(c.cluster), cidrs: getCIDRs(c.cluster),
	}
	c.loadBalancer, err = findContainer(ctx, c.Engine, identityOf(c.dockerCluster).Selector(identity.LoadBalancer))
	if err != nil {
		return err
	}
	var launching error
	if launch.satisfiedBy(c.loadBalancer) {
		c.recordPlacement()
	} else {
		launching = c.jobs.run(c.dockerCluster, "load-balancer", waiting("StartingLoadBalancer", "Starting haproxy from %s", launch.image()), launch.run)
	}
	if c.loadBalancer == nil || c.loadBalancer.State != container.Running || !c.dockerCluster.IsPlaced() {
		return launching
	}
	// A missing image or a broken template must not keep a running load balancer from the rest.
	return cmp.Or(c.ensureManagementRoute(ctx), c.syncBackends(ctx, c.dockerCluster), c.sign(ctx, c.Engine, c.loadBalancer.ID), launching)
}

// recordPlacement saves where the load balancer is, so that nodes join it there and it returns there.
func (c *clusterPass) recordPlacement() {
	spec, address := &c.dockerCluster.Spec, c.loadBalancer.Address().String()
	if c.dockerCluster.IsPlaced() {
		return
	}
	annotations.AddAnnotations(c.dockerCluster, map[string]string{
		infrav1.LoadBalancerAddressAnnotation: address,
		infrav1.DockerNameAnnotation:          c.loadBalancer.Labels[identity.KindClusterLabel],
	})
	spec.Network.Name = c.loadBalancer.Network
	spec.ControlPlaneEndpoint.Host = cmp.Or(spec.ControlPlaneEndpoint.Host, address)
	spec.LoadBalancer.HostPort = int32(c.loadBalancer.HostPorts[uint16(spec.ControlPlaneEndpoint.Port)])
}

// loadBalancerLaunch gets a cluster's haproxy container running, choosing whatever has not been recorded yet.
type loadBalancerLaunch struct {
	*provider
	dockerCluster *infrav1.DockerCluster
	clusterName   string
	needsIPv6     bool
	cidrs         network.ClusterCIDRs
}

func (l *loadBalancerLaunch) image() string { return haproxyImage(l.dockerCluster) }

func (l *loadBalancerLaunch) publishesStats() bool {
	return l.dockerCluster.Spec.LoadBalancer.CustomHAProxyConfigTemplateRef != nil
}

func (l *loadBalancerLaunch) satisfiedBy(existing *container.Container) bool {
	if existing == nil || existing.State != container.Running || existing.Labels[imageLabel] != l.image() {
		return false
	}
	// Until the placement is recorded, these can be edited.
	spec := l.dockerCluster.Spec
	hostPort := int32(existing.HostPorts[uint16(spec.ControlPlaneEndpoint.Port)])
	return l.dockerCluster.IsPlaced() ||
		(hostPort != 0 && hostPort == cmp.Or(spec.LoadBalancer.HostPort, hostPort) && existing.Network == cmp.Or(spec.Network.Name, existing.Network))
}

func (l *loadBalancerLaunch) run(ctx context.Context) error {
	if _, err := container.EnsureImage(ctx, l.Engine, l.image()); err != nil {
		return explainPull(err, "spec.loadBalancer.imageRepository and imageTag")
	}
	id := identityOf(l.dockerCluster)
	defer lock(l.loadBalancerLocks, id.ID)()

	existing, err := findContainer(ctx, l.Engine, id.Selector(identity.LoadBalancer))
	if err != nil || l.satisfiedBy(existing) {
		return err
	}
	// It holds no state, so whatever is wrong with it, a new one is the cure.
	if existing != nil {
		if err := l.Engine.Remove(ctx, existing.ID); err != nil {
			return err
		}
	}

	if chosen := l.dockerCluster.Spec.Network.Name; chosen != "" {
		// Until it is recorded, another can still be chosen.
		if !l.dockerCluster.IsPlaced() {
			if err := l.checkNetwork(ctx, chosen, l.needsIPv6, len(l.dockerCluster.Spec.Engines) > 0); err != nil {
				return err
			}
		}
		return explainPinning(l.startOn(ctx, chosen), chosen)
	}
	if there, err := l.onManagementNetwork(ctx); err != nil {
		return err
	} else if there && l.checkNetwork(ctx, l.ManagementNetwork, l.needsIPv6, false) == nil {
		if err := l.startOn(ctx, l.ManagementNetwork); !errors.Is(err, container.ErrCannotPin) {
			return err
		}
	}
	if l.needsIPv6 {
		return l.startOn(ctx, network.OwnIPv6)
	}
	return l.startOn(ctx, network.Own)
}

func (l *loadBalancerLaunch) startOn(ctx context.Context, networkName string) error {
	// A custom template comes by reload, where haproxy can check it first.
	config, err := l.renderConfig(ctx, l.dockerCluster, loadbalancer.DefaultTemplate)
	if err != nil {
		return err
	}
	return l.addresses.WithAddress(ctx, networkName, l.dockerCluster.LoadBalancerAddress(), func(address netip.Addr) error {
		if err := l.checkSubnets(ctx, networkName); err != nil {
			return err
		}
		id, err := l.create(ctx, networkName, address)
		if err != nil {
			return err
		}
		switch err := loadbalancer.Start(ctx, l.Engine, id, config, identity.Signature(l.management)); {
		case errors.Is(err, container.ErrPortTaken) && l.dockerCluster.Spec.LoadBalancer.HostPort != 0:
			return l.explainPort()
		case err != nil:
			return discardIfUnpinned(ctx, l.Engine, id, fmt.Errorf("starting haproxy: %w", err))
		}
		return nil
	})
}

func (l *loadBalancerLaunch) create(ctx context.Context, networkName string, address netip.Addr) (string, error) {
	id, spec := identityOf(l.dockerCluster), l.dockerCluster.Spec
	hostPort := cmp.Or(uint16(spec.LoadBalancer.HostPort), randomHostPort())
	ports := map[uint16]uint16{}
	if l.publishesStats() {
		ports[statsPort] = randomHostPort()
	}
	ports[uint16(spec.ControlPlaneEndpoint.Port)] = hostPort

	dockerName, err := l.dockerName(ctx)
	if err != nil {
		return "", err
	}
	named := func(dockerName, containerName string) container.Spec {
		labels := id.Labels(identity.LoadBalancer, l.clusterName, dockerName)
		labels[imageLabel] = l.image()
		return loadbalancer.Container(container.Spec{
			Name: identity.LoadBalancerName(containerName), Image: l.image(), Labels: labels, Network: networkName, Address: address, HostPorts: ports,
		})
	}
	distinct := id.Distinct(l.clusterName)
	return createOrRename(ctx, l.Engine, id.Selector(identity.LoadBalancer),
		named(dockerName, dockerName), named(cmp.Or(l.dockerCluster.Annotations[infrav1.DockerNameAnnotation], distinct), distinct))
}

func (l *loadBalancerLaunch) explainPort() error {
	port, otherwise := l.dockerCluster.Spec.LoadBalancer.HostPort, ""
	if !l.dockerCluster.IsPlaced() {
		otherwise = ", or choose another in spec.loadBalancer.hostPort"
	}
	return explainPorts([]uint16{uint16(port)}, otherwise)
}

// dockerName avoids a name that another cluster has, ours or not: kind and CAPD would take
// our containers for that cluster's, and delete them with it.
func (l *loadBalancerLaunch) dockerName(ctx context.Context) (string, error) {
	if recorded := l.dockerCluster.Annotations[infrav1.DockerNameAnnotation]; recorded != "" {
		return recorded, nil
	}
	id := identityOf(l.dockerCluster)
	namesakes, err := l.Engine.List(ctx, container.Labels{identity.KindClusterLabel: l.clusterName})
	if slices.ContainsFunc(namesakes, func(c container.Container) bool { return !c.Labels.Matches(id.Selector("")) }) {
		return id.Distinct(l.clusterName), nil
	}
	return l.clusterName, err
}

func explainPinning(err error, networkName string) error {
	if errors.Is(err, container.ErrCannotPin) {
		return stalled("NetworkUnusable", `This Docker cannot pin addresses on network %s; create the network with "--subnet", or leave spec.network.name out`, networkName)
	}
	return err
}
