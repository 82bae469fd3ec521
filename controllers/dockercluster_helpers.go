package controllers

import (
	"cmp"
	"context"
	"errors"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

// ensureHelpers comes last, so that none of them holds up the machines.
func (c *clusterPass) ensureHelpers(ctx context.Context) error {
	found, err := c.Engine.List(ctx, helperSelector(c.dockerCluster, ""))
	if err != nil {
		return err
	}
	var errs []error
	byPurpose := map[string]*container.Container{}
	for _, helper := range found {
		// Other helpers come and go with Services, and must not affect the cluster's conditions.
		if purpose := helper.Labels[identity.PurposeLabel]; purpose == forPublishedPorts || purpose == forRegistry {
			byPurpose[purpose] = &helper
			errs = append(errs, c.sign(ctx, c.Engine, helper.ID))
		}
	}
	return cmp.Or(c.ensurePublishedPorts(ctx, byPurpose[forPublishedPorts]), c.ensureRegistry(ctx, byPurpose[forRegistry]), errors.Join(errs...))
}

// ensurePublishedPorts has a haproxy of its own, so that a change of ports breaks no connection to the API server.
func (c *clusterPass) ensurePublishedPorts(ctx context.Context, existing *container.Container) error {
	if len(c.dockerCluster.Spec.PublishedPorts) == 0 {
		return c.removeHelper(ctx, existing)
	}
	name := identityOf(c.dockerCluster).Distinct(c.cluster.Name + "-ports")
	f := forwarder{
		helperSpec(c.cluster, c.dockerCluster, forPublishedPorts, name, haproxyImage(c.dockerCluster), map[uint16]uint16{}),
		loadbalancer.Forwarding{Ports: map[uint16]uint16{}, HealthPort: kubeProxyHealthPort, IPv6: hasIPv6(c.cluster)},
	}
	for _, port := range c.dockerCluster.Spec.PublishedPorts {
		f.spec.HostPorts[uint16(port.HostPort)], f.Ports[uint16(port.HostPort)] = uint16(port.HostPort), uint16(port.NodePort)
	}
	all, err := c.containersOf(ctx, c.dockerCluster, "")
	if err != nil {
		return err
	}
	first := familiesOf(c.cluster)[0]
	for _, node := range all {
		if address := first.addressOf(node.Container); node.Labels[identity.MachineLabel] != "" && address.IsValid() {
			f.Nodes = append(f.Nodes, address)
		}
	}
	if runsAs(existing, f.spec) {
		return c.forward(ctx, existing, f)
	}
	selector := helperSelector(c.dockerCluster, forPublishedPorts)
	return c.jobs.run(c.dockerCluster, "published-ports", waiting("PublishingPorts", "Starting haproxy for spec.publishedPorts"), func(ctx context.Context) error {
		existing, err := findContainer(ctx, c.Engine, selector)
		if err != nil {
			return err
		}
		return c.forward(ctx, existing, f)
	})
}

const registryPort = 5000

// registryName is how nodes find the local registry, in Docker's DNS.
func registryName(id identity.Cluster, clusterName string) string {
	return id.Distinct(clusterName + "-registry")
}

// ensureRegistry keeps the images' volume until the cluster goes.
func (c *clusterPass) ensureRegistry(ctx context.Context, existing *container.Container) error {
	local := c.dockerCluster.Spec.Registries.Local
	if local.HostPort == 0 {
		return c.removeHelper(ctx, existing)
	}
	name, image := registryName(identityOf(c.dockerCluster), c.cluster.Name), cmp.Or(local.Image, infrav1.DefaultRegistryImage)
	spec := helperSpec(c.cluster, c.dockerCluster, forRegistry, name, image, map[uint16]uint16{registryPort: uint16(local.HostPort)})
	spec.Volumes = map[string]string{"/var/lib/registry": name}
	if runsAs(existing, spec) {
		return nil
	}
	selector := helperSelector(c.dockerCluster, forRegistry)
	return c.jobs.run(c.dockerCluster, "registry", waiting("StartingRegistry", "Starting the local registry from %s", image), func(ctx context.Context) error {
		if _, err := container.EnsureImage(ctx, c.Engine, image); err != nil {
			return explainPull(err, "spec.registries.local.image")
		}
		existing, err := findContainer(ctx, c.Engine, selector)
		if err != nil || runsAs(existing, spec) {
			return err
		}
		return c.replaceHelper(ctx, existing, spec, func(ctx context.Context, id string) error {
			return cmp.Or(c.sign(ctx, c.Engine, id), c.Engine.Start(ctx, id))
		})
	})
}
