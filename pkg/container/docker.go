package container

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
)

// Docker is an Engine that speaks Docker's API.
type Docker struct {
	// OnPull, if set, is told how many of an image's bytes have arrived. The total grows as layers start.
	OnPull func(image string, done, total int64)

	api *client.Client
	// tunnel is set for an engine behind SSH.
	tunnel *tunnel
	// credentials, if set, returns the encoded login for an image's registry.
	credentials func(image string) (string, error)
}

var _ Engine = (*Docker)(nil)

// NewDocker connects lazily to the engine that DOCKER_HOST names, or to the default socket.
func NewDocker() (*Docker, error) { return newDocker(client.FromEnv) }

func newDocker(options ...client.Opt) (*Docker, error) {
	api, err := client.New(options...)
	if err != nil {
		return nil, fmt.Errorf("configuring the Docker client: %w", err)
	}
	return &Docker{api: api}, nil
}

// Host implements Engine.
func (d *Docker) Host(ctx context.Context) (Host, error) {
	info, err := d.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return Host{}, translate(err)
	}
	version, err := d.api.ServerVersion(ctx, client.ServerVersionOptions{})
	host, product := info.Info, "Docker"
	for _, component := range version.Components {
		if strings.HasPrefix(component.Name, "Podman") {
			product = component.Name
		}
	}
	now, _ := time.Parse(time.RFC3339Nano, host.SystemTime)
	return Host{
		CPUs: host.NCPU, MemoryBytes: host.MemTotal, Architecture: version.Arch, OS: version.Os,
		Product: product + " " + version.Version, InDesktopVM: host.OperatingSystem == "Docker Desktop",
		Rootless: hasSecurityOption(host, "rootless"), CgroupV2: host.CgroupVersion == "2",
		CanLimit: host.CPUShares && host.MemoryLimit && host.PidsLimit, DataDirectory: host.DockerRootDir, Time: now,
	}, translate(err)
}

// Ping implements Engine.
func (d *Docker) Ping(ctx context.Context) error {
	_, err := d.api.Ping(ctx, client.PingOptions{})
	return translate(err)
}

// Address is where the engine listens, in the form of DOCKER_HOST.
func (d *Docker) Address() string { return d.api.DaemonHost() }

func hasSecurityOption(info system.Info, name string) bool {
	return slices.ContainsFunc(info.SecurityOptions, func(option string) bool { return strings.HasPrefix(option, "name="+name) })
}

// ImageID implements Images.
func (d *Docker) ImageID(ctx context.Context, image string) (string, error) {
	result, err := d.api.ImageInspect(ctx, image)
	return result.ID, translate(err)
}

// ImageTags implements Images.
func (d *Docker) ImageTags(ctx context.Context, image string) ([]string, error) {
	result, err := d.api.ImageInspect(ctx, image)
	// The containerd image store lists an image that was pulled by digest among the tags.
	return slices.DeleteFunc(result.RepoTags, func(tag string) bool { return strings.Contains(tag, "@") }), translate(err)
}

// PullImage implements Images.
func (d *Docker) PullImage(ctx context.Context, image string) error {
	var options client.ImagePullOptions
	if d.credentials != nil {
		var err error
		if options.RegistryAuth, err = d.credentials(image); err != nil {
			return fmt.Errorf("reading Docker's credentials: %w", err)
		}
	}
	stream, err := d.api.ImagePull(ctx, image, options)
	if err != nil {
		return translate(err)
	}
	var done, total int64
	layers := map[string]jsonstream.Progress{}
	for message, err := range stream.JSONMessages(ctx) {
		switch {
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case message.Status == "Downloading" && message.Progress != nil && d.OnPull != nil:
			done, total = done+message.Progress.Current-layers[message.ID].Current, total+message.Progress.Total-layers[message.ID].Total
			layers[message.ID] = *message.Progress
			d.OnPull(image, done, total)
		}
	}
	return nil
}

// SaveImage implements Images.
func (d *Docker) SaveImage(ctx context.Context, image string) (io.ReadCloser, error) {
	archive, err := d.api.ImageSave(ctx, []string{image})
	return archive, translate(err)
}

// Docker has no error code for these refusals, and has worded each in several ways.
var refusals = map[error]*regexp.Regexp{
	ErrCannotPin: regexp.MustCompile(`user specified IP address is supported|no configured subnet`),
	ErrPortTaken: regexp.MustCompile(`port is already allocated|(bind|tcp).*: address already in use`),
	ErrNoIPv6:    regexp.MustCompile(`ip6tables|Cannot read IPv6 setup`),
	ErrNoSubnet:  regexp.MustCompile(`could not find an available, non-overlapping|have been fully subnetted`),
}

// translate turns the client's errors into this package's.
func translate(err error) error {
	for refusal, wording := range refusals {
		if err != nil && wording.MatchString(err.Error()) {
			return fmt.Errorf("%w: %w", refusal, err)
		}
	}
	switch {
	case errdefs.IsNotFound(err):
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	case client.IsErrConnectionFailed(err):
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return err
}

func ignoreNotFound(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return translate(err)
}

func labelFilters(selector Labels) client.Filters {
	filters := client.Filters{}
	for key, value := range selector {
		if value != "" {
			key += "=" + value
		}
		filters.Add("label", key)
	}
	return filters
}
