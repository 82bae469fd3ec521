package container

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strings"
	"time"

	moby "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// List implements Containers.
func (d *Docker) List(ctx context.Context, selector Labels) ([]Container, error) {
	result, err := d.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelFilters(selector)})
	if err != nil {
		return nil, translate(err)
	}
	containers := make([]Container, len(result.Items))
	for i, summary := range result.Items {
		containers[i] = fromSummary(summary)
	}
	return containers, nil
}

func fromSummary(summary moby.Summary) Container {
	c := Container{
		ID: summary.ID, State: State(summary.State), Labels: summary.Labels, ImageID: summary.ImageID, Network: summary.HostConfig.NetworkMode,
		Made: time.Unix(summary.Created, 0), Attachments: map[string]netip.Addr{}, HostPorts: map[uint16]uint16{},
		Mounts: map[string]string{},
	}
	for _, mount := range summary.Mounts {
		c.Mounts[mount.Destination] = cmp.Or(mount.Name, mount.Source)
	}
	if len(summary.Names) > 0 {
		c.Name = strings.TrimPrefix(summary.Names[0], "/")
	}
	for _, port := range summary.Ports {
		if port.PublicPort != 0 && port.Type == "tcp" {
			c.HostPorts[port.PrivatePort] = port.PublicPort
		}
	}
	if summary.NetworkSettings == nil {
		return c
	}
	for name, endpoint := range summary.NetworkSettings.Networks {
		c.Attachments[name] = endpoint.IPAddress
		if endpoint.IPAMConfig != nil && endpoint.IPAMConfig.IPv4Address.IsValid() {
			c.Attachments[name] = endpoint.IPAMConfig.IPv4Address
			if name == c.Network {
				c.Address6 = endpoint.IPAMConfig.IPv6Address
			}
		}
	}
	return c
}

// Watch implements Containers.
func (d *Docker) Watch(ctx context.Context, selector Labels, changed func(Labels)) error {
	filters := labelFilters(selector).Add("type", "container").Add("event", "create", "start", "die", "pause", "unpause", "destroy")
	stream := d.api.Events(ctx, client.EventsListOptions{Filters: filters})
	for {
		select {
		case message := <-stream.Messages:
			changed(message.Actor.Attributes)
		case err := <-stream.Err:
			return translate(err)
		}
	}
}

// Start implements Containers.
func (d *Docker) Start(ctx context.Context, id string) error {
	_, err := d.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return translate(err)
}

// Stop implements Containers.
func (d *Docker) Stop(ctx context.Context, id string, grace time.Duration) error {
	_, err := d.api.ContainerStop(ctx, id, client.ContainerStopOptions{Timeout: new(int(grace.Seconds()))})
	return ignoreNotFound(err)
}

// Signal implements Containers.
func (d *Docker) Signal(ctx context.Context, id, signal string) error {
	_, err := d.api.ContainerKill(ctx, id, client.ContainerKillOptions{Signal: signal})
	return translate(err)
}

// Limit implements Containers.
func (d *Docker) Limit(ctx context.Context, id string, limits Limits) error {
	_, err := d.api.ContainerUpdate(ctx, id, client.ContainerUpdateOptions{Resources: &moby.Resources{
		// MemorySwap counts memory too, so this leaves no swap to escape into.
		NanoCPUs: limits.MilliCPUs * 1e6, Memory: limits.MemoryBytes, MemorySwap: limits.MemoryBytes,
	}})
	return translate(err)
}

// Remove implements Containers.
func (d *Docker) Remove(ctx context.Context, id string) error {
	_, err := d.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	return ignoreNotFound(err)
}

// Volumes implements Containers.
func (d *Docker) Volumes(ctx context.Context, selector Labels) ([]Volume, error) {
	volumes, err := d.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelFilters(selector)})
	var found []Volume
	for _, volume := range volumes.Items {
		found = append(found, Volume{Name: volume.Name, Labels: volume.Labels})
	}
	return found, translate(err)
}

// RemoveVolumes implements Containers.
func (d *Docker) RemoveVolumes(ctx context.Context, selector Labels) error {
	volumes, err := d.Volumes(ctx, selector)
	errs := []error{err}
	for _, volume := range volumes {
		_, err := d.api.VolumeRemove(ctx, volume.Name, client.VolumeRemoveOptions{})
		errs = append(errs, ignoreNotFound(err))
	}
	return errors.Join(errs...)
}
