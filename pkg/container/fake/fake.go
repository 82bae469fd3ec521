// Package fake is a container engine in memory, for tests. It remembers what it is told,
// refuses what Docker refuses, and fails on demand.
package fake

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/capdock/capdock/pkg/container"
)

// Engine implements container.Engine. Make one with New.
type Engine struct {
	// Program plays the part of the software in the containers. It is called, with the engine
	// locked, after each start, write, signal and exec, and its error is the call's.
	Program func(c *Container, event Event) error

	mutex      sync.Mutex
	changed    *sync.Cond
	serial     int
	containers map[string]*Container
	volumes    map[string]container.Labels
	networks   map[string]network
	images     map[string]bool
	events     []container.Labels
	tasks      []container.Task
	failures   map[string]error
	calls      map[string]int
	listed     int
}

var _ container.Engine = (*Engine)(nil)

// addressPool has subnets for networks that are given none. They are set aside for documentation.
var addressPool = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24")}

type network struct {
	container.Network
	pinnable bool
}

// New returns an engine that has the images and nothing else. It can pull none.
func New(images ...string) *Engine {
	e := &Engine{
		Program:    func(*Container, Event) error { return nil },
		containers: map[string]*Container{}, volumes: map[string]container.Labels{}, networks: map[string]network{},
		images: map[string]bool{}, failures: map[string]error{}, calls: map[string]int{},
	}
	e.changed = sync.NewCond(&e.mutex)
	for _, image := range images {
		e.AddImage(image)
	}
	return e
}

// AddImage puts an image in the local store.
func (e *Engine) AddImage(image string) {
	defer e.lock()()
	e.images[image] = true
}

// Fail makes every call of the named method fail, until it is given nil.
func (e *Engine) Fail(method string, err error) {
	defer e.lock()()
	e.failures[method] = err
}

// Calls counts the calls of each method so far.
func (e *Engine) Calls() map[string]int {
	defer e.lock()()
	return maps.Clone(e.calls)
}

// Listed counts the containers that List has returned so far, each of which costs a real engine.
func (e *Engine) Listed() int {
	defer e.lock()()
	return e.listed
}

func (e *Engine) lock() (unlock func()) {
	e.mutex.Lock()
	return func() {
		e.changed.Broadcast()
		e.mutex.Unlock()
	}
}

// call runs the body of a method, unless the method is to fail.
func (e *Engine) call(ctx context.Context, method string, body func() error) error {
	defer e.lock()()
	e.calls[method]++
	if err := cmp.Or(ctx.Err(), e.failures[method]); err != nil {
		return err
	}
	return body()
}

// await waits, with the engine locked, until done or the end of ctx.
func (e *Engine) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() { e.lock()() })()
	for !done() && ctx.Err() == nil {
		e.changed.Wait()
	}
	return ctx.Err()
}

var host = container.Host{CPUs: 4, MemoryBytes: 8 << 30, Architecture: "arm64", OS: "linux"}

// Host implements container.Engine.
func (e *Engine) Host(ctx context.Context) (container.Host, error) {
	return host, e.call(ctx, "Host", func() error { return nil })
}

// Ping implements container.Engine.
func (e *Engine) Ping(ctx context.Context) error {
	return e.call(ctx, "Ping", func() error { return nil })
}

func (e *Engine) needImage(image string) error {
	if !e.images[strings.TrimPrefix(image, imageID(""))] {
		return fmt.Errorf("image %s: %w", image, container.ErrNotFound)
	}
	return nil
}

func imageID(image string) string { return "id-of-" + image }

// ImageID implements container.Images.
func (e *Engine) ImageID(ctx context.Context, image string) (string, error) {
	return imageID(image), e.call(ctx, "ImageID", func() error { return e.needImage(image) })
}

// PullImage implements container.Images.
func (e *Engine) PullImage(ctx context.Context, image string) error {
	return e.call(ctx, "PullImage", func() error { return fmt.Errorf("no registry has %s", image) })
}

// SaveImage implements container.Images. The archive holds one empty file, named as the image is.
func (e *Engine) SaveImage(ctx context.Context, image string) (io.ReadCloser, error) {
	var archive bytes.Buffer
	return io.NopCloser(&archive), e.call(ctx, "SaveImage", func() error {
		writer := tar.NewWriter(&archive)
		return errors.Join(e.needImage(image), writer.WriteHeader(&tar.Header{Name: image}), writer.Close())
	})
}

// RunTask implements container.Images. It records the task and creates its volumes. The output is the image's name.
func (e *Engine) RunTask(ctx context.Context, task container.Task) error {
	err := e.call(ctx, "RunTask", func() error {
		if err := e.needImage(task.Image); err != nil {
			return err
		}
		e.createVolumes(task.Mounts)
		e.tasks = append(e.tasks, task)
		return nil
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(cmp.Or(task.Stdout, io.Discard), task.Image)
	return err
}

// ListTasks returns the tasks that have run.
func (e *Engine) ListTasks() []container.Task {
	defer e.lock()()
	return slices.Clone(e.tasks)
}

// ImageTags implements container.Images. An image's only tag is the name that it was added with.
func (e *Engine) ImageTags(ctx context.Context, image string) ([]string, error) {
	return []string{strings.TrimPrefix(image, imageID(""))}, e.call(ctx, "ImageTags", func() error { return e.needImage(image) })
}

// Network implements container.Networks.
func (e *Engine) Network(ctx context.Context, name string) (found container.Network, err error) {
	err = e.call(ctx, "Network", func() error {
		found = e.networks[name].Network
		return e.needNetwork(name)
	})
	return found, err
}

func (e *Engine) needNetwork(name string) error {
	if _, exists := e.networks[name]; !exists {
		return fmt.Errorf("network %s: %w", name, container.ErrNotFound)
	}
	return nil
}

// CreateNetwork implements container.Networks. As in Docker 26, addresses can be pinned only if the subnet is given.
func (e *Engine) CreateNetwork(ctx context.Context, spec container.Network) error {
	return e.call(ctx, "CreateNetwork", func() error {
		if e.needNetwork(spec.Name) == nil {
			return container.ErrNameTaken
		}
		created := network{Network: spec, pinnable: spec.Subnet.IsValid()}
		if !created.pinnable {
			free := slices.IndexFunc(addressPool, func(subnet netip.Prefix) bool {
				return !slices.ContainsFunc(slices.Collect(maps.Values(e.networks)), func(n network) bool { return n.Subnet == subnet })
			})
			if free < 0 {
				return container.ErrNoSubnet
			}
			created.Subnet = addressPool[free]
		}
		e.serial++
		created.ID = fmt.Sprint("network-", e.serial)
		e.networks[spec.Name] = created
		return nil
	})
}

// RemoveNetwork implements container.Networks. As in Docker, only running containers hold a network.
func (e *Engine) RemoveNetwork(ctx context.Context, name string) error {
	return e.call(ctx, "RemoveNetwork", func() error {
		for _, c := range e.containers {
			if _, attached := c.Attachments[name]; attached && c.State == container.Running {
				return fmt.Errorf("network %s has active endpoints", name)
			}
		}
		delete(e.networks, name)
		return nil
	})
}
