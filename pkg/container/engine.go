// Package container is the provider's whole view of a container engine.
package container

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"net/netip"
	"slices"
	"time"
)

// Engine runs containers.
type Engine interface {
	Containers
	Images
	Networks
	Host(ctx context.Context) (Host, error)
	Ping(ctx context.Context) error
}

// Containers is the part of an engine that handles containers.
type Containers interface {
	// List returns the containers, stopped ones too, that match the selector.
	List(ctx context.Context, selector Labels) ([]Container, error)
	// Watch reports the labels of each matching container whose state changes, until ctx or the stream ends.
	Watch(ctx context.Context, selector Labels, changed func(Labels)) error

	// Create returns the new container's id. It is not abandoned when ctx ends, because the
	// engine would finish it all the same and nobody would know of the container.
	Create(ctx context.Context, spec Spec) (string, error)
	Start(ctx context.Context, id string) error
	// Stop asks the container to shut down, and kills it after the grace period.
	Stop(ctx context.Context, id string, grace time.Duration) error
	Signal(ctx context.Context, id, signal string) error
	// Limit sets what a container may use. Zero leaves a limit as it is, so one is lifted by raising it to the host's.
	Limit(ctx context.Context, id string, limits Limits) error
	// Remove kills and removes a container with its volumes. A missing one is no error.
	Remove(ctx context.Context, id string) error
	// Volumes returns the volumes that match the selector.
	Volumes(ctx context.Context, selector Labels) ([]Volume, error)
	// RemoveVolumes removes the volumes that match the selector.
	RemoveVolumes(ctx context.Context, selector Labels) error

	// Exec runs a command to completion and returns its stdout. A failure is an *ExitError with stdout and stderr.
	Exec(ctx context.Context, id string, stdin io.Reader, command ...string) (string, error)
	// WriteFiles writes files in order, as one archive. It cannot reach a tmpfs.
	WriteFiles(ctx context.Context, id string, files ...File) error
	// ReadFiles returns a file, or those in a directory, by name, and none if there is no such path.
	ReadFiles(ctx context.Context, id, directory string) (map[string][]byte, error)
	// IsModifiedSinceStart reports whether the file exists and was last written in the container's current run.
	IsModifiedSinceStart(ctx context.Context, id, file string) (bool, error)
	// Console follows the container's output until it stops or ctx ends.
	Console(ctx context.Context, id string, from ConsoleStart) (io.ReadCloser, error)
}

// Images is the part of an engine that handles images.
type Images interface {
	// ImageID returns the id of a local image, or ErrNotFound.
	ImageID(ctx context.Context, image string) (string, error)
	// ImageTags returns the tagged names of a local image, or ErrNotFound.
	ImageTags(ctx context.Context, image string) ([]string, error)
	PullImage(ctx context.Context, image string) error
	SaveImage(ctx context.Context, image string) (io.ReadCloser, error)
	// RunTask runs a command in a container that has no network and removes itself. A failure is an *ExitError.
	RunTask(ctx context.Context, task Task) error
}

// Networks is the part of an engine that handles networks.
type Networks interface {
	// Network returns the network of that name, or ErrNotFound.
	Network(ctx context.Context, name string) (Network, error)
	// CreateNetwork makes a bridge network. Without a subnet, the engine chooses a free one.
	CreateNetwork(ctx context.Context, network Network) error
	RemoveNetwork(ctx context.Context, name string) error
	// Connect joins a container to another network, on an address of the engine's choice.
	Connect(ctx context.Context, id, network string) error
	Disconnect(ctx context.Context, id, network string) error
}

// Labels are a container's labels, or a selector of them. In a selector, an empty value matches any.
type Labels map[string]string

// Matches reports whether the labels satisfy a selector.
func (l Labels) Matches(selector Labels) bool {
	for key, want := range selector {
		if got, ok := l[key]; !ok || (want != "" && got != want) {
			return false
		}
	}
	return true
}

// State is where a container is in its life.
type State string

// The states that callers tell apart. An engine may report others.
const (
	Created    State = "created"
	Running    State = "running"
	Restarting State = "restarting"
	Paused     State = "paused"
	Exited     State = "exited"
)

// Container is a container as the engine sees it now.
type Container struct {
	ID     string
	Name   string
	State  State
	Labels Labels
	Made   time.Time
	// ImageID is that of the image that it was created from.
	ImageID string
	// Network is the one that it was created on.
	Network string
	// Attachments has its address on each network. One that is not pinned is known only while it runs.
	Attachments map[string]netip.Addr
	// Address6 is its pinned IPv6 address, if it has one.
	Address6 netip.Addr
	// HostPorts maps container ports to host ports, for TCP and while running.
	HostPorts map[uint16]uint16
	// Mounts maps each mount's path in the container to its host path or volume name.
	Mounts map[string]string
}

// Address is the container's address on the network that it was created on.
func (c Container) Address() netip.Addr { return c.Attachments[c.Network] }

// Addresses are Address and Address6, as far as it has them.
func (c Container) Addresses() []netip.Addr {
	return slices.DeleteFunc([]netip.Addr{c.Address(), c.Address6}, func(address netip.Addr) bool { return !address.IsValid() })
}

// Spec describes a container to create. It restarts with the engine unless it was stopped.
type Spec struct {
	// Name is the host name too.
	Name    string
	Image   string
	Labels  Labels
	Command []string
	Env     []string
	// Sysctls are of its network namespace.
	Sysctls map[string]string
	// StopSignal replaces the image's.
	StopSignal string
	Network    string
	// Address and Address6, if valid, are pinned.
	Address, Address6 netip.Addr
	// HostPorts and UDPHostPorts publish container ports on 127.0.0.1. Zero lets the engine choose at each start.
	HostPorts, UDPHostPorts map[uint16]uint16
	Mounts                  []Mount
	// Volumes maps paths to the names of volumes, which get the container's labels and outlive it.
	Volumes map[string]string
	// AlwaysRestart restarts it with the engine even if it was stopped.
	AlwaysRestart bool
	// Urgent gives it a larger share of the CPU when there is not enough for all.
	Urgent bool
	// System makes a privileged container that can run systemd and containers of its own.
	System bool
	// VarFiller, if set, is a program that fills a System container's /var, in place of the engine.
	// It is run at each start, with the image's command as its arguments.
	VarFiller string
}

// Volume is storage that can outlive its container.
type Volume struct {
	Name   string
	Labels Labels
}

// Limits are what a container may use.
type Limits struct {
	MilliCPUs   int64
	MemoryBytes int64
}

// Mount shows a host path or a named volume inside a container.
type Mount struct {
	Source   string
	Target   string
	ReadOnly bool
	// VolumeLabels, if set, marks Source as a named volume, which is created with these labels if it is missing.
	VolumeLabels Labels
}

// Task is a command to run in a temporary container.
type Task struct {
	Image   string
	Command []string
	Mounts  []Mount
	// Files are written before it starts.
	Files []File
	// Stdin and Stdout may be nil.
	Stdin  io.Reader
	Stdout io.Writer
}

// File is a file to write, owned by root. With Link, it is a symbolic link.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
	Link    string
}

// Network is a network's addressing.
type Network struct {
	// ID differs for a network that was made again under the same name.
	ID     string
	Name   string
	Labels Labels
	Subnet netip.Prefix
	// Dynamic, if valid, is the part of Subnet that the engine's own allocator keeps to.
	Dynamic netip.Prefix
	// Subnet6 is valid if it has IPv6 too.
	Subnet6 netip.Prefix
	// SpansEngines is true for a Swarm overlay network that plain containers can join.
	SpansEngines bool
	// Device is its bridge on the engine's host.
	Device string
}

// Host is the machine that the engine runs on.
type Host struct {
	CPUs        int
	MemoryBytes int64
	// Architecture and OS are in Go's terms, which are Kubernetes' too.
	Architecture string
	OS           string

	// Product names the engine, as "Docker 26.1.5" or "Podman Engine 5.4.0" does.
	Product string
	// InDesktopVM is true for Docker Desktop.
	InDesktopVM bool
	Rootless    bool
	CgroupV2    bool
	// CanLimit is true if the cpu, memory and pids cgroup controllers are the engine's to use.
	CanLimit bool
	// DataDirectory holds images and volumes, on the engine's host.
	DataDirectory string
	// Time is by the clock that its containers have.
	Time time.Time
}

// Allows returns the limits with the host's own in place of any that is zero or larger.
func (h Host) Allows(wanted Limits) Limits {
	within := func(limit, all int64) int64 { return min(cmp.Or(limit, all), all) }
	return Limits{MilliCPUs: within(wanted.MilliCPUs, int64(h.CPUs)*1000), MemoryBytes: within(wanted.MemoryBytes, h.MemoryBytes)}
}

// ConsoleStart says how much of a container's past output to read.
type ConsoleStart int

// The values of ConsoleStart.
const (
	// SinceLastStart may include earlier runs of a container that is not running.
	SinceLastStart ConsoleStart = iota
	FromNow
	// SoFar is all past output, without following.
	SoFar
)
