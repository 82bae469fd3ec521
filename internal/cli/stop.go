package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/progress"
)

// nodeGrace is what Docker gives a container when the engine shuts down.
const nodeGrace = 10 * time.Second

func stopCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:               "stop [NAME]",
		Short:             "Free the memory of a cluster, or of all clusters and the plane, and keep their data",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
		RunE: s.runE(func(cmd *cobra.Command, args []string) error {
			ctx, everything := cmd.Context(), len(args) == 0
			if err := s.plane.Check(ctx); everything && s.external == nil && errors.Is(err, management.ErrAbsent) {
				s.display.Set(planeRow, progress.Done, "is not there")
				return nil
			}
			c, chosen, err := s.choose(ctx, args)
			if err != nil {
				return err
			}
			return s.exclusively(ctx, func() error {
				var group errgroup.Group
				for _, cluster := range chosen {
					group.Go(func() error { return s.stopCluster(ctx, c, cluster) })
				}
				if err := group.Wait(); err != nil || !everything {
					return err
				}
				if err := s.plane.Stop(ctx); err != nil {
					return err
				}
				s.display.Set(planeRow, progress.Done, "stopped")
				return nil
			})
		}),
	}
}

// choose starts a plane that exists, and returns the named cluster or, with no name, all of the plane's.
func (s *session) choose(ctx context.Context, names []string) (*clusters.Client, []clusters.Cluster, error) {
	if s.external != nil && len(names) == 0 {
		return nil, nil, badInputf("name a cluster; all at once is for the embedded plane")
	}
	if err := s.plane.Check(ctx); s.external == nil && errors.Is(err, management.ErrAbsent) {
		return nil, nil, err
	}
	c, err := s.start(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(names) == 0 {
		all, err := c.Observe(ctx, "")
		return c, slices.DeleteFunc(all, func(cluster clusters.Cluster) bool {
			if cluster.Reason == clusterv1.PausedReason {
				s.display.Set("cluster "+cluster.Name, progress.Done, "is paused by its owner, and is left as it is")
			}
			return cluster.Reason == clusterv1.PausedReason
		}), err
	}
	cluster, err := c.ObserveOne(ctx, s.key(names[0]))
	return c, []clusters.Cluster{cluster}, err
}

// stopCluster leaves the load balancer and the helpers, which are tiny, running: they hold the cluster's ports and network meanwhile.
func (s *session) stopCluster(ctx context.Context, c *clusters.Client, cluster clusters.Cluster) error {
	row := "cluster " + cluster.Name
	s.display.Set(row, progress.Working, "stopping")
	if err := pause(ctx, c, cluster); err != nil {
		s.display.Set(row, progress.Failed, "was not stopped")
		return err
	}
	nodes, unlisted := c.Nodes(ctx, cluster, s.engine)
	// All at once, so that the control plane sees no node go silent.
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return node.Engine.Stop(ctx, node.ID, nodeGrace) })
	}
	if err := errors.Join(group.Wait(), unlisted); err != nil {
		return err
	}
	s.display.Set(row, progress.Done, "stopped")
	return nil
}

// pause returns once the controllers have let go of a cluster that is at rest.
func pause(ctx context.Context, c *clusters.Client, cluster clusters.Cluster) error {
	key := cluster.Key()
	cluster, err := c.ObserveOne(ctx, key)
	switch {
	case err != nil || cluster.Reason == clusters.Stopped:
		return err
	case cluster.Reason == clusterv1.PausedReason || cluster.Reason == clusterv1.DeletingReason:
		return fmt.Errorf("cluster %s cannot be stopped. %s", cluster.Name, cluster.Message)
	// Its nodes would not all report to "start".
	case len(cluster.Outages) > 0:
		return fmt.Errorf("cluster %s has a zone out; run %s first", cluster.Name, cluster.FormatCommand("zone up", cluster.Outages[0].FailureDomain))
	}
	if err := checkAtRest(cluster); err != nil {
		return err
	}
	if err := c.SetStopped(ctx, key, true); err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		cluster, err = c.ObserveOne(ctx, key)
		return !slices.ContainsFunc(cluster.Machines, func(m clusters.Machine) bool { return m.Reconciled }), err
	})
	if err != nil {
		err = fmt.Errorf("waiting for the provider to pause cluster %s: %w", key.Name, err)
	} else if err = checkAtRest(cluster); err == nil {
		return nil
	}
	return errors.Join(err, c.SetStopped(context.WithoutCancel(ctx), key, false))
}

// A bootstrap that is cut short is never repeated.
func checkAtRest(cluster clusters.Cluster) error {
	for _, machine := range cluster.Machines {
		if machine.Changing {
			return fmt.Errorf("machine %s is being made, updated or deleted; let %s finish first", machine.Name, cluster.FormatCommand("up"))
		}
	}
	return nil
}
