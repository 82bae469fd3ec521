package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/pkg/container"
)

// managementKubeconfig is where hack/testbed.sh puts it.
const managementKubeconfig = "bin/bench.kubeconfig"

// host is the engine, on which one side runs at a time.
type host struct {
	engine  *container.Docker
	running side
	trials  int
	// started is when the clock read zero.
	started time.Time
	// kubeconfig stands in for the user's.
	kubeconfig    string
	hasLargeImage bool
}

func newHost(ctx context.Context) (*host, error) {
	engine, err := container.NewDockerAsUser()
	if err != nil {
		return nil, err
	}
	h := &host{engine: engine}
	if err := h.checkEmpty(ctx); err != nil {
		return nil, err
	}
	directory, err := os.MkdirTemp("", "capdock-bench-")
	h.kubeconfig = filepath.Join(directory, "kubeconfig")
	return h, err
}

// checkEmpty keeps anything else from being timed too, or from being removed with what is ours.
func (h *host) checkEmpty(ctx context.Context) error {
	planes, err := h.engine.Volumes(ctx, management.Selector)
	if err != nil {
		return err
	}
	nodes, err := h.engine.List(ctx, container.Labels{identity.KindClusterLabel: ""})
	if len(planes)+len(nodes) > 0 {
		return errors.New(`the engine has a cluster or an embedded plane; remove them, as "make down" and "kind delete cluster" do`)
	}
	return err
}

func (h *host) output(ctx context.Context, stdin string, words ...string) (string, error) {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(os.Environ(), "KUBECONFIG="+h.kubeconfig)
	var problems strings.Builder
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, &problems)
	}
	return string(output), nil
}

func (h *host) command(ctx context.Context, stdin string, words ...string) error {
	_, err := h.output(ctx, stdin, words...)
	return err
}

// settle keeps the tail of one measurement out of the next.
func (*host) settle(ctx context.Context) error {
	syscall.Sync()
	select {
	case <-time.After(3 * time.Second):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// startManagement returns once the management cluster would take the manifest.
func (h *host) startManagement(ctx context.Context, of side) error {
	if of == embedded {
		return h.capdock(ctx, "", "init")
	}
	h.running = of
	provider := map[side]string{capd: "capd", stock: "capdock"}[of]
	for _, step := range []string{"create", "load", "init"} {
		before := time.Now()
		if err := h.command(ctx, "", "env", "TESTBED=bench", "PROVIDER="+provider, "hack/testbed.sh", step); err != nil {
			return err
		}
		// Neither side is charged for getting images.
		if step == "load" {
			h.started = h.started.Add(time.Since(before))
		}
	}
	return poll(ctx, func(ctx context.Context) error { return h.apply(ctx, h.manifest(shape{1, 1, 1}), "--dry-run=server") })
}

// capdock runs a subcommand that starts the embedded plane.
func (h *host) capdock(ctx context.Context, stdin string, arguments ...string) error {
	h.running = embedded
	if err := h.command(ctx, stdin, append([]string{"bin/capdock"}, arguments...)...); err != nil {
		return err
	}
	config, err := h.output(ctx, "", "bin/capdock", "kubeconfig", "--management")
	if err != nil {
		return err
	}
	return os.WriteFile(managementKubeconfig, []byte(config), 0o600)
}

// clear removes everything that the running side has in the engine.
func (h *host) clear(ctx context.Context) (err error) {
	switch h.running {
	case embedded:
		err = h.removePlane(ctx)
	case kind:
		err = h.command(ctx, "", "bin/kind", "delete", "cluster", "--name", h.cluster(0))
	case capd, stock:
		err = h.command(ctx, "", "env", "TESTBED=bench", "hack/testbed.sh", "down")
	}
	if err != nil {
		return err
	}
	h.running = ""
	return h.checkEmpty(ctx)
}

// removePlane allows for someone having run "capdock up" on this engine meanwhile.
func (h *host) removePlane(ctx context.Context) error {
	nodes, err := h.engine.List(ctx, container.Labels{identity.ClusterLabel: ""})
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if name := node.Labels[identity.ClusterLabel]; !strings.HasPrefix(name, clusterPrefix) {
			return fmt.Errorf("cluster %s is not the benchmark's, so the plane stays", name)
		}
	}
	return h.command(ctx, "", "bin/capdock", "down", "--all", "--yes")
}

func (h *host) close(ctx context.Context) error {
	return errors.Join(h.clear(ctx), h.removeLargeImage(ctx), os.RemoveAll(filepath.Dir(h.kubeconfig)))
}

// poll tries until try succeeds.
func poll(ctx context.Context, try func(context.Context) error) error {
	var last error
	if err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		last = try(ctx)
		return last == nil, nil
	}); err != nil {
		return errors.Join(last, err)
	}
	return nil
}
