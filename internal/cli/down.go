package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/kubeconfig"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/progress"
	"github.com/capdock/capdock/pkg/container"
)

func downCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "down NAME | --all",
		Short:             "Remove a cluster and its kubeconfig entries, or everything",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	all := cmd.Flags().Bool("all", false, "remove every cluster of the embedded plane, the plane and its network")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask before --all")
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long the command may take")
	cmd.RunE = s.runWithTimeout(timeout, func(cmd *cobra.Command, args []string) error {
		switch {
		case *all == (len(args) == 1):
			return badInputf("give a cluster's name or --all")
		case *all && s.external != nil:
			return badInputf("--all is for the embedded plane; name each cluster of another management cluster")
		case *all:
			return s.exclusively(cmd.Context(), func() error { return s.downAll(cmd, *yes) })
		}
		ctx := cmd.Context()
		if err := s.down(ctx, args[0]); err != nil {
			return err
		}
		return s.entries.Remove(kubeconfig.Name(s.key(args[0])))
	})
	return cmd
}

// down succeeds for a cluster that is gone already, so that it can be repeated.
func (s *session) down(ctx context.Context, name string) error {
	row := "cluster " + name
	if s.external == nil {
		if exists, err := s.plane.Exists(ctx); !exists {
			s.display.Set(row, progress.Done, "is not there")
			return err
		}
	}
	c, err := s.start(ctx)
	if err != nil {
		return err
	}
	return s.removeCluster(ctx, c, s.key(name))
}

func (s *session) removeCluster(ctx context.Context, c *clusters.Client, key client.ObjectKey) error {
	row := "cluster " + key.Name
	if err := s.exclusively(ctx, func() error { return beginDeletion(ctx, c, key) }); apierrors.IsNotFound(err) {
		s.display.Set(row, progress.Done, "is not there")
		return nil
	} else if err != nil {
		return err
	}
	_, err := s.follow(ctx, c, key, func(context.Context, *clusters.Cluster) (bool, error) { return false, nil })
	if _, gone := errors.AsType[clusters.NotFoundError](err); !gone {
		return err
	}
	s.display.Set(row, progress.Done, "removed")
	return nil
}

func beginDeletion(ctx context.Context, c *clusters.Client, key client.ObjectKey) error {
	cluster := &clusterv1.Cluster{}
	if err := c.Get(ctx, key, cluster); err != nil {
		return err
	}
	stopped := infrav1.IsStopped(cluster)
	if ptr.Deref(cluster.Spec.Paused, false) && !stopped {
		return fmt.Errorf("cluster %s is paused, and would not go; set its spec.paused to false first", key.Name)
	}
	// In this order, a stopped cluster's nodes are not replaced on their way out.
	if err := c.Delete(ctx, cluster); err != nil || !stopped {
		return err
	}
	return c.SetStopped(ctx, key, false)
}

// downAll removes containers by the ids that the plane holds, since another management
// cluster may have clusters on the same engine. The plane goes last, so this can be repeated.
func (s *session) downAll(cmd *cobra.Command, confirmed bool) error {
	ctx := cmd.Context()
	exists, err := s.plane.Exists(ctx)
	if err != nil {
		return err
	}
	if exists {
		if err := s.removeClusters(cmd, confirmed); err != nil {
			return err
		}
	}
	if err := errors.Join(s.entries.RemoveAll(), s.plane.Remove(ctx)); err != nil {
		return err
	}
	s.display.Set(planeRow, progress.Done, map[bool]string{true: "removed", false: "is not there"}[exists])
	return nil
}

func (s *session) removeClusters(cmd *cobra.Command, confirmed bool) error {
	ctx := cmd.Context()
	if err := s.pull(ctx, management.Images...); err != nil {
		return err
	}
	c, err := clientFor(s.plane.StartAPI(ctx))
	if err != nil {
		return fmt.Errorf(`the plane does not start, so it cannot list its clusters. Fix that, or see "Leftovers" in the troubleshooting guide: %w`, err)
	}
	observe := func() ([]clusters.Cluster, error) {
		found, err := c.Observe(ctx, "")
		// A plane that was interrupted before it had its API has no clusters.
		if meta.IsNoMatchError(err) {
			return nil, nil
		}
		return found, err
	}
	found, err := observe()
	if err != nil {
		return err
	}
	if !confirmed {
		what := []string{"the management plane"}
		for _, cluster := range found {
			what = append(what, "cluster "+cluster.Key().String())
		}
		if err := s.confirm(cmd, strings.Join(what, ", ")); err != nil {
			return err
		}
	}

	if err := s.plane.StopControllers(ctx); err != nil {
		return err
	}
	// Only now is it certain that no more will come.
	if found, err = observe(); err != nil {
		return err
	}
	var left error
	for _, cluster := range found {
		s.display.Set("cluster "+cluster.Name, progress.Working, "removing")
		if err := c.RemoveIdleStorage(ctx, cluster); err != nil {
			s.display.Warn(err.Error())
		}
		engines, err := c.Engines(ctx, cluster, s.engine)
		for _, engine := range engines {
			for _, selector := range cluster.Selectors {
				err = errors.Join(err, removeContainers(ctx, engine, selector))
			}
		}
		if left = errors.Join(left, err); err == nil {
			s.display.Set("cluster "+cluster.Name, progress.Done, "removed")
		}
	}
	if _, elsewhere := errors.AsType[*container.UnreachableError](left); elsewhere {
		return fmt.Errorf(`the plane is kept, since it knows what is left on another host. Try again when that is back, or run "capdock init" and see "A host that is gone for good" in the guide to zones: %w`, left)
	}
	return left
}

// removeContainers allows for a container that the manager asked for just before it was stopped.
// Docker is still filling its volume then, and lists it only when that is done.
func removeContainers(ctx context.Context, engine container.Engine, selector container.Labels) error {
	patience := wait.Backoff{Duration: 500 * time.Millisecond, Steps: 40}
	return retry.OnError(patience, func(err error) bool { return ctx.Err() == nil && !errors.Is(err, container.ErrUnreachable) },
		func() error { return container.RemoveAll(ctx, engine, selector) })
}
