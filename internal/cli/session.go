package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/build"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/doctor"
	"github.com/capdock/capdock/internal/kubeconfig"
	"github.com/capdock/capdock/internal/lock"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/progress"
	"github.com/capdock/capdock/pkg/container"
)

const planeRow = "management plane"

// session is what the subcommands share.
type session struct {
	// args is the command line.
	args               []string
	namespace          string
	externalKubeconfig string
	display            *progress.Display

	// These are set by open.
	engine     container.Engine
	engineName string
	plane      *management.Plane
	// external is nil for the embedded plane.
	external *clientcmdapi.Config
	// entries are the management cluster's in the user's kubeconfig.
	entries kubeconfig.Entries

	// present has the images that the engine is known to have.
	present sync.Map
}

// runE returns a cobra function that opens the session first.
func (s *session) runE(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.open(); err != nil {
			return err
		}
		err := run(cmd, args)
		_, elsewhere := errors.AsType[*container.UnreachableError](err)
		switch {
		case errors.Is(err, container.ErrUnreachable) && !elsewhere:
			return fmt.Errorf(`%w; start Docker, or see "capdock doctor"`, err)
		case err != nil && container.MentionsFullDisk(err.Error()) && !strings.Contains(err.Error(), container.FullDiskAdvice):
			return fmt.Errorf("%w\n%s", err, container.FullDiskAdvice)
		}
		return err
	}
}

// runWithTimeout is runE for a command whose --timeout bounds all of its work.
func (s *session) runWithTimeout(timeout *time.Duration, run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return s.runE(func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if _, isExplained := errors.AsType[timeoutError](err); err != nil && !isExplained && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("timed out after %s (--timeout): %w", *timeout, err)
		}
		return err
	})
}

// open reads settings, and connects to nothing yet.
func (s *session) open() (err error) {
	docker, err := container.NewDockerAsUser()
	if err != nil {
		return err
	}
	s.engine = container.WithDeadlines(docker)
	docker.OnPull = func(image string, done, total int64) { s.display.Fraction(path.Base(image), "pulling", done, total) }
	s.plane = &management.Plane{Engine: s.engine, EngineAddress: docker.Address(), Version: build.Version(), Report: func(part, state string) {
		s.display.Set(planeRow, progress.Working, part+" is "+state)
	}}
	// One engine's socket often has several paths.
	socket, _ := filepath.EvalSymlinks(strings.TrimPrefix(docker.Address(), "unix://"))
	s.engineName = cmp.Or(socket, docker.Address())
	s.entries.Owner = "embedded at " + s.engineName
	if s.externalKubeconfig == "" {
		return nil
	}
	s.external, err = (&clientcmd.ClientConfigLoadingRules{ExplicitPath: s.externalKubeconfig}).Load()
	if err == nil {
		err = clientcmdapi.MinifyConfig(s.external)
	}
	if err != nil {
		return badInputf("--management-kubeconfig: %w", err)
	}
	for _, cluster := range s.external.Clusters {
		s.entries.Owner = cluster.Server
	}
	return nil
}

func (s *session) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *session) doctor() doctor.Doctor {
	return doctor.Doctor{Engine: s.engine, Address: s.plane.EngineAddress, Proc: os.DirFS("/proc"), FreeBytes: doctor.FreeBytes}
}

// exclusively runs work while no other command of this user changes the plane or our network, or stops or starts a cluster. It does not nest.
func (s *session) exclusively(ctx context.Context, work func() error) error {
	waited := false
	return lock.Do(ctx, s.engineName, func() {
		waited = true
		s.display.Set("another command", progress.Working, "waiting for its turn to end")
	}, func() error {
		if waited {
			s.display.Set("another command", progress.Done, "has had its turn")
		}
		return work()
	})
}

// managementKubeconfig puts back a part of the plane that is missing, but starts no plane that is absent or stopped.
func (s *session) managementKubeconfig(ctx context.Context) (*clientcmdapi.Config, error) {
	if s.external != nil {
		return s.external, nil
	}
	err := s.plane.Check(ctx)
	if errors.Is(err, management.ErrIncomplete) {
		err = s.exclusively(ctx, func() error {
			// Another command may have been stopping or removing it.
			if err := s.plane.Check(ctx); !errors.Is(err, management.ErrIncomplete) {
				return err
			}
			_, err := s.startPlane(ctx)
			// What does run may be enough to find out why the rest does not.
			if _, unreadable := s.plane.Kubeconfig(ctx); err != nil && unreadable == nil {
				s.display.Set(planeRow, progress.Failed, err.Error())
				return nil
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return s.plane.Kubeconfig(ctx)
}

// connect is for commands that only look.
func (s *session) connect(ctx context.Context) (*clusters.Client, error) {
	return clientFor(s.managementKubeconfig(ctx))
}

// find connects and observes one cluster.
func (s *session) find(ctx context.Context, name string) (*clusters.Client, clusters.Cluster, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, clusters.Cluster{}, err
	}
	cluster, err := c.ObserveOne(ctx, s.key(name))
	return c, cluster, err
}

// start is for commands that change things, and so need the embedded plane's controllers.
func (s *session) start(ctx context.Context) (*clusters.Client, error) {
	if s.external != nil {
		return s.connect(ctx)
	}
	var config *clientcmdapi.Config
	err := s.exclusively(ctx, func() (err error) {
		config, err = s.startPlane(ctx)
		return err
	})
	return clientFor(config, err)
}

func (s *session) startPlane(ctx context.Context) (*clientcmdapi.Config, error) {
	if err := s.pull(ctx, management.Images...); err != nil {
		return nil, err
	}
	// The network may be new, and so have escaped the check of the host.
	if _, err := (&network.Allocator{Engine: s.engine}).EnsureOwn(ctx); err != nil {
		return nil, err
	}
	if routes := s.doctor().Routes(ctx); routes.Level == doctor.Failure {
		return nil, fmt.Errorf("%s. %s", routes.Finding, routes.Fix)
	}
	config, err := s.plane.Start(ctx)
	if err != nil {
		s.display.Set(planeRow, progress.Failed, "did not start")
		return nil, err
	}
	s.display.Set(planeRow, progress.Done, "ready")
	return config, nil
}

func clientFor(config *clientcmdapi.Config, err error) (*clusters.Client, error) {
	if err != nil {
		return nil, err
	}
	rest, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	return clusters.Connect(rest)
}

// pull gets the images that the engine lacks. The command does this, and not only the
// manager, because it has the user's credentials and can show progress.
func (s *session) pull(ctx context.Context, images ...string) error {
	var group errgroup.Group
	for _, image := range slices.Compact(slices.Sorted(slices.Values(images))) {
		if _, isPresent := s.present.Load(image); isPresent {
			continue
		}
		group.Go(func() (err error) {
			defer func() {
				if err == nil {
					s.present.Store(image, true)
				}
			}()
			if _, err := s.engine.ImageID(ctx, image); !errors.Is(err, container.ErrNotFound) {
				return err
			}
			s.display.Set(path.Base(image), progress.Working, "pulling")
			if _, err := container.EnsureImage(ctx, s.engine, image); err != nil {
				s.display.Set(path.Base(image), progress.Failed, "cannot be pulled")
				return fmt.Errorf(`%w; check its name and version, or get it with "docker pull" or "docker load"`, err)
			}
			s.display.Set(path.Base(image), progress.Done, "pulled")
			return nil
		})
	}
	return group.Wait()
}

// completeClusters completes a first argument that is a cluster's name.
func (s *session) completeClusters(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if len(args) == 0 && s.open() == nil && (s.external != nil || s.plane.Check(cmd.Context()) == nil) {
		if c, err := s.connect(cmd.Context()); err == nil {
			var found clusterv1.ClusterList
			_ = c.List(cmd.Context(), &found, client.InNamespace(s.namespace))
			for _, cluster := range found.Items {
				names = append(names, cluster.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
