package fake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capdock/capdock/pkg/container"
)

// Container is a container with its insides.
type Container struct {
	container.Container
	Spec   container.Spec
	Files  map[string][]byte
	Limits container.Limits
	// Console is the output since the last start.
	Console string
	// filesAtStart is Files as of the last start.
	filesAtStart map[string][]byte
}

// Event is something that happened to a container.
type Event struct {
	// Method is Start, WriteFiles, Signal or Exec.
	Method  string
	Command []string
	Stdin   string
}

// Inside calls f on the container of that name or id, with the engine locked, and reports whether there is one.
func (e *Engine) Inside(name string, f func(*Container)) bool {
	defer e.lock()()
	c := e.find(name)
	if c != nil {
		f(c)
	}
	return c != nil
}

func (e *Engine) find(name string) *Container {
	for _, c := range e.containers {
		if c.ID == name || c.Name == name {
			return c
		}
	}
	return nil
}

func (e *Engine) callOn(ctx context.Context, method, id string, body func(*Container) error) error {
	return e.call(ctx, method, func() error {
		if c := e.find(id); c != nil {
			return body(c)
		}
		return fmt.Errorf("container %s: %w", id, container.ErrNotFound)
	})
}

func (e *Engine) setState(c *Container, state container.State) {
	c.State = state
	e.events = append(e.events, c.Labels)
}

// List implements container.Containers.
func (e *Engine) List(ctx context.Context, selector container.Labels) (found []container.Container, err error) {
	err = e.call(ctx, "List", func() error {
		for _, c := range e.containers {
			if snapshot := c.Container; c.Labels.Matches(selector) {
				snapshot.Attachments = maps.Clone(c.Attachments)
				if c.State != container.Running {
					snapshot.HostPorts = nil
				}
				found = append(found, snapshot)
			}
		}
		e.listed += len(found)
		return nil
	})
	return found, err
}

// Watch implements container.Containers.
func (e *Engine) Watch(ctx context.Context, selector container.Labels, changed func(container.Labels)) error {
	return e.call(ctx, "Watch", func() error {
		for next := len(e.events); ; next++ {
			if err := e.await(ctx, func() bool { return next < len(e.events) }); err != nil {
				return err
			}
			if labels := e.events[next]; labels.Matches(selector) {
				e.mutex.Unlock()
				changed(labels)
				e.mutex.Lock()
			}
		}
	})
}

// Create implements container.Containers.
func (e *Engine) Create(ctx context.Context, spec container.Spec) (id string, err error) {
	err = e.call(ctx, "Create", func() error {
		if e.find(spec.Name) != nil {
			return container.ErrNameTaken
		}
		if err := e.needImage(spec.Image); err != nil {
			return err
		}
		e.serial++
		id = fmt.Sprint("container-", e.serial)
		c := &Container{
			Spec: spec, Files: map[string][]byte{},
			ID: id, Name: spec.Name, Labels: spec.Labels, ImageID: imageID(spec.Image), Network: spec.Network, HostPorts: spec.HostPorts,
			Attachments: map[string]netip.Addr{spec.Network: spec.Address}, Address6: spec.Address6,
		}
		e.containers[id] = c
		mounts := slices.Clone(spec.Mounts)
		if spec.System {
			mounts = append(mounts, container.Mount{Source: id, Target: "/var", VolumeLabels: spec.Labels})
		}
		for target, name := range spec.Volumes {
			mounts = append(mounts, container.Mount{Source: name, Target: target, VolumeLabels: spec.Labels})
		}
		c.Mounts = map[string]string{}
		for _, mount := range mounts {
			c.Mounts[mount.Target] = mount.Source
		}
		e.createVolumes(mounts)
		e.setState(c, container.Created)
		return nil
	})
	return id, err
}

func (e *Engine) createVolumes(mounts []container.Mount) {
	for _, mount := range mounts {
		if _, exists := e.volumes[mount.Source]; !exists && mount.VolumeLabels != nil {
			e.volumes[mount.Source] = mount.VolumeLabels
		}
	}
}

// Start implements container.Containers.
func (e *Engine) Start(ctx context.Context, id string) error {
	return e.callOn(ctx, "Start", id, func(c *Container) error {
		if err := e.needNetwork(c.Network); err != nil || c.State == container.Running {
			return err
		}
		if e.holdsPortOf(c) {
			return container.ErrPortTaken
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(e.containers)), func(other *Container) bool {
			return other.State == container.Running && other.Attachments[c.Network] == c.Spec.Address && c.Spec.Address.IsValid()
		}) {
			return errors.New("the address is in use")
		}
		if !c.Spec.Address.IsValid() {
			c.Attachments[c.Network] = e.dynamicAddress(c.Network)
		} else if !e.networks[c.Network].pinnable {
			return container.ErrCannotPin
		}
		c.Console, c.filesAtStart = "", maps.Clone(c.Files)
		e.setState(c, container.Running)
		return e.Program(c, Event{Method: "Start"})
	})
}

func (e *Engine) holdsPortOf(c *Container) bool {
	for _, other := range e.containers {
		for _, port := range c.HostPorts {
			if port != 0 && other.State == container.Running && slices.Contains(slices.Collect(maps.Values(other.HostPorts)), port) {
				return true
			}
		}
	}
	return false
}

func (e *Engine) dynamicAddress(network string) netip.Addr {
	e.serial++
	address := e.networks[network].Subnet.Addr()
	for range e.serial {
		address = address.Next()
	}
	return address
}

// Connect implements container.Networks.
func (e *Engine) Connect(ctx context.Context, id, network string) error {
	return e.callOn(ctx, "Connect", id, func(c *Container) error {
		if err := e.needNetwork(network); err != nil {
			return err
		}
		c.Attachments[network] = e.dynamicAddress(network)
		return nil
	})
}

// Disconnect implements container.Networks.
func (e *Engine) Disconnect(ctx context.Context, id, network string) error {
	return e.callOn(ctx, "Disconnect", id, func(c *Container) error {
		delete(c.Attachments, network)
		return nil
	})
}

// Limit implements container.Containers.
func (e *Engine) Limit(ctx context.Context, id string, limits container.Limits) error {
	return e.callOn(ctx, "Limit", id, func(c *Container) error {
		if limits.MilliCPUs > int64(host.CPUs)*1000 {
			return errors.New("the host has fewer CPUs")
		}
		c.Limits = limits
		return nil
	})
}

// Stop implements container.Containers.
func (e *Engine) Stop(ctx context.Context, id string, _ time.Duration) error {
	return e.call(ctx, "Stop", func() error {
		if c := e.find(id); c != nil && c.State == container.Running {
			e.setState(c, container.Exited)
		}
		return nil
	})
}

// Remove implements container.Containers.
func (e *Engine) Remove(ctx context.Context, id string) error {
	return e.call(ctx, "Remove", func() error {
		if c := e.find(id); c != nil {
			e.setState(c, container.Exited)
			delete(e.containers, c.ID)
			delete(e.volumes, c.ID)
		}
		return nil
	})
}

// Volumes implements container.Containers.
func (e *Engine) Volumes(ctx context.Context, selector container.Labels) (found []container.Volume, err error) {
	err = e.call(ctx, "Volumes", func() error {
		for name, labels := range e.volumes {
			if labels.Matches(selector) {
				found = append(found, container.Volume{Name: name, Labels: labels})
			}
		}
		return nil
	})
	return found, err
}

// RemoveVolumes implements container.Containers.
func (e *Engine) RemoveVolumes(ctx context.Context, selector container.Labels) error {
	return e.call(ctx, "RemoveVolumes", func() error {
		var inUse error
		for name, labels := range e.volumes {
			if !labels.Matches(selector) {
				continue
			}
			if e.isUsed(name) {
				inUse = fmt.Errorf("volume %s is in use", name)
			} else {
				delete(e.volumes, name)
			}
		}
		return inUse
	})
}

func (e *Engine) isUsed(volume string) bool {
	for _, c := range e.containers {
		if slices.Contains(slices.Collect(maps.Values(c.Mounts)), volume) {
			return true
		}
	}
	return false
}

func (e *Engine) deliver(ctx context.Context, id string, event Event) error {
	return e.callOn(ctx, event.Method, id, func(c *Container) error {
		if c.State != container.Running {
			return errors.New("the container is not running")
		}
		return e.Program(c, event)
	})
}

// Signal implements container.Containers.
func (e *Engine) Signal(ctx context.Context, id, signal string) error {
	return e.deliver(ctx, id, Event{Method: "Signal", Command: []string{signal}})
}

// Exec implements container.Containers.
func (e *Engine) Exec(ctx context.Context, id string, stdin io.Reader, command ...string) (string, error) {
	var input strings.Builder
	if stdin != nil {
		if _, err := io.Copy(&input, stdin); err != nil {
			return "", err
		}
	}
	return "", e.deliver(ctx, id, Event{Method: "Exec", Command: command, Stdin: input.String()})
}

// WriteFiles implements container.Containers.
func (e *Engine) WriteFiles(ctx context.Context, id string, files ...container.File) error {
	return e.callOn(ctx, "WriteFiles", id, func(c *Container) error {
		for _, file := range files {
			c.Files[file.Path] = file.Content
		}
		return e.Program(c, Event{Method: "WriteFiles"})
	})
}

// ReadFiles implements container.Containers.
func (e *Engine) ReadFiles(ctx context.Context, id, directory string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, e.call(ctx, "ReadFiles", func() error {
		if c := e.find(id); c != nil {
			for name, content := range c.Files {
				if path.Dir(name) == directory {
					files[path.Base(name)] = content
				}
			}
		}
		return nil
	})
}

// IsModifiedSinceStart implements container.Containers. Only a change of content counts as a write.
func (e *Engine) IsModifiedSinceStart(ctx context.Context, id, file string) (modified bool, err error) {
	err = e.callOn(ctx, "IsModifiedSinceStart", id, func(c *Container) error {
		content, exists := c.Files[file]
		previous, existed := c.filesAtStart[file]
		modified = c.State == container.Running && exists && (!existed || !bytes.Equal(content, previous))
		return nil
	})
	return modified, err
}

// Console implements container.Containers.
func (e *Engine) Console(ctx context.Context, id string, from container.ConsoleStart) (io.ReadCloser, error) {
	var follow readerFunc
	err := e.callOn(ctx, "Console", id, func(c *Container) error {
		offset := 0
		if from == container.FromNow {
			offset = len(c.Console)
		}
		follow = func(buffer []byte) (int, error) {
			defer e.lock()()
			if err := e.await(ctx, func() bool { return offset < len(c.Console) || c.State != container.Running || from == container.SoFar }); err != nil {
				return 0, err
			}
			n, err := strings.NewReader(c.Console).ReadAt(buffer, int64(offset))
			if offset += n; n > 0 {
				return n, nil
			}
			return 0, err
		}
		return nil
	})
	return io.NopCloser(follow), err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }
