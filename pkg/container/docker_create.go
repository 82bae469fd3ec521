package container

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	moby "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
)

// Creating a node may copy the image's /var into a volume, which a slow disk drags out.
const createTimeout = 5 * time.Minute

// Create implements Containers.
func (d *Docker) Create(ctx context.Context, spec Spec) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()

	options := createOptions(spec)
	if spec.System {
		info, err := d.api.Info(ctx, client.InfoOptions{})
		if err != nil {
			return "", translate(err)
		}
		makeSystem(options.HostConfig, spec, info.Info)
	}
	if spec.VarFiller != "" {
		image, err := d.api.ImageInspect(ctx, spec.Image)
		if err != nil {
			return "", translate(err)
		}
		options.Config.Entrypoint = slices.Concat([]string{spec.VarFiller}, image.Config.Entrypoint, image.Config.Cmd)
	}
	created, err := d.api.ContainerCreate(ctx, options)
	if errdefs.IsConflict(err) {
		return "", fmt.Errorf("%w: %w", ErrNameTaken, err)
	}
	return created.ID, translate(err)
}

func createOptions(spec Spec) client.ContainerCreateOptions {
	config := &moby.Config{
		Image: spec.Image, Hostname: spec.Name, Labels: spec.Labels, Env: spec.Env, Entrypoint: spec.Command,
		StopSignal: spec.StopSignal, ExposedPorts: network.PortSet{},
		// systemd writes to the console only if there is one.
		Tty: true,
	}
	host := &moby.HostConfig{
		NetworkMode:  moby.NetworkMode(spec.Network),
		PortBindings: network.PortMap{},
		Sysctls:      map[string]string{},
		// "on-failure" would miss a clean shutdown of the engine, and "always" would undo a "docker stop".
		RestartPolicy: moby.RestartPolicy{Name: moby.RestartPolicyUnlessStopped},
		// These two override an engine's defaults: the command must be PID 1, and its output readable.
		Init:      new(false),
		LogConfig: moby.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "20m"}},
	}
	maps.Copy(host.Sysctls, spec.Sysctls)
	if spec.Urgent {
		host.CPUShares = 4 * 1024
	}
	if spec.AlwaysRestart {
		host.RestartPolicy.Name = moby.RestartPolicyAlways
	}
	for protocol, ports := range map[network.IPProtocol]map[uint16]uint16{network.TCP: spec.HostPorts, network.UDP: spec.UDPHostPorts} {
		for containerPort, hostPort := range ports {
			port, _ := network.PortFrom(containerPort, protocol)
			config.ExposedPorts[port] = struct{}{}
			host.PortBindings[port] = []network.PortBinding{{
				HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: strconv.Itoa(int(hostPort)),
			}}
		}
	}
	for target, name := range spec.Volumes {
		host.Mounts = append(host.Mounts, labelledVolume(name, target, spec.Labels))
	}
	addMounts(host, spec.Mounts)
	return client.ContainerCreateOptions{
		Name: spec.Name, Config: config, HostConfig: host,
		NetworkingConfig: &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{
			spec.Network: {IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: spec.Address, IPv6Address: spec.Address6}},
		}},
	}
}

func addMounts(host *moby.HostConfig, mounts []Mount) {
	for _, m := range mounts {
		if m.VolumeLabels != nil {
			volume := labelledVolume(m.Source, m.Target, m.VolumeLabels)
			volume.ReadOnly = m.ReadOnly
			host.Mounts = append(host.Mounts, volume)
			continue
		}
		// Binds, unlike Mounts, create a missing host directory, as "docker run --volume" does.
		bind := m.Source + ":" + m.Target
		if m.ReadOnly {
			bind += ":ro"
		}
		host.Binds = append(host.Binds, bind)
	}
}

func labelledVolume(name, target string, labels Labels) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: target, VolumeOptions: &mount.VolumeOptions{Labels: labels}}
}

// makeSystem gives a container the settings that kindest/node images are built for.
// A path that the spec mounts itself keeps that mount.
func makeSystem(host *moby.HostConfig, spec Spec, engine system.Info) {
	free := func(target string) bool {
		return !slices.ContainsFunc(spec.Mounts, func(m Mount) bool { return m.Target == target })
	}

	host.Privileged = true
	host.SecurityOpt = []string{"seccomp=unconfined", "apparmor=unconfined"}
	host.CgroupnsMode = moby.CgroupnsModePrivate
	// A new namespace does not always inherit forwarding, and kubeadm insists on it.
	host.Sysctls["net.ipv4.ip_forward"] = "1"
	if spec.Address6.IsValid() {
		host.Sysctls["net.ipv6.conf.all.disable_ipv6"], host.Sysctls["net.ipv6.conf.all.forwarding"] = "0", "1"
	}
	host.Tmpfs = map[string]string{"/run": ""}
	if free("/tmp") {
		host.Tmpfs["/tmp"] = ""
	}
	// Overlay filesystems do not nest. The labels let the volume be found if its container is removed without it.
	volume := labelledVolume("", "/var", spec.Labels)
	volume.VolumeOptions.NoCopy = spec.VarFiller != ""
	host.Mounts = append(host.Mounts, volume)
	if free("/lib/modules") {
		host.Binds = append(host.Binds, "/lib/modules:/lib/modules:ro")
	}
	if free("/dev/mapper") && needsDeviceMapper(engine) {
		host.Binds = append(host.Binds, "/dev/mapper:/dev/mapper")
	}
	if hasSecurityOption(engine, "userns") {
		host.UsernsMode = "host"
	}
	if hasSecurityOption(engine, "rootless") {
		host.Devices = []moby.DeviceMapping{{PathOnHost: "/dev/fuse", PathInContainer: "/dev/fuse", CgroupPermissions: "rwm"}}
	}
}

// needsDeviceMapper reports whether the kubelet will look for its root device under /dev/mapper.
func needsDeviceMapper(engine system.Info) bool {
	storage := []string{engine.Driver}
	for _, status := range engine.DriverStatus {
		if status[0] == "Backing Filesystem" {
			storage = append(storage, strings.ToLower(status[1]))
		}
	}
	return slices.ContainsFunc(storage, func(name string) bool {
		return slices.Contains([]string{"btrfs", "zfs", "xfs", "devicemapper"}, name)
	})
}
