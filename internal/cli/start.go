package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/progress"
	"github.com/capdock/capdock/pkg/container"
)

// kubeletPatience is how long a node may take to come back.
const kubeletPatience = 3 * time.Minute

func startCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "start [NAME]",
		Short:             "Bring back a stopped cluster, or the plane and all its clusters",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long the command may take")
	cmd.RunE = s.runWithTimeout(timeout, func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		c, chosen, err := s.choose(ctx, args)
		if err != nil {
			return err
		}
		var keys []client.ObjectKey
		for _, cluster := range chosen {
			if err := c.UpdateBuiltInClass(ctx, cluster.Key()); err != nil {
				return err
			}
			keys = append(keys, cluster.Key())
		}
		if err := s.resume(ctx, c, keys); err != nil {
			return err
		}
		for _, key := range keys {
			cluster, err := s.awaitReady(ctx, c, key)
			if err != nil {
				return err
			}
			if cluster.ActionRequired {
				s.display.Warn("Cluster " + cluster.Name + " is not Ready. " + cluster.Message)
			}
		}
		return nil
	})
	return cmd
}

// resume starts those of the clusters that are stopped, and hands each back to Cluster API once its nodes have reported.
func (s *session) resume(ctx context.Context, c *clusters.Client, keys []client.ObjectKey) error {
	return s.exclusively(ctx, func() error {
		var group errgroup.Group
		for _, key := range keys {
			group.Go(func() error {
				cluster, err := c.ObserveOne(ctx, key)
				if err != nil || cluster.Reason != clusters.Stopped {
					return err
				}
				s.display.Set("cluster "+key.Name, progress.Working, "starting")
				if err := s.startNodes(ctx, c, cluster); err != nil {
					s.display.Set("cluster "+key.Name, progress.Failed, "did not start")
					return fmt.Errorf("cluster %s stays paused, so nothing in it is replaced; fix the cause and run %s again: %w",
						key.Name, cluster.FormatCommand("start"), err)
				}
				return c.SetStopped(ctx, key, false)
			})
		}
		return group.Wait()
	})
}

func (s *session) startNodes(ctx context.Context, c *clusters.Client, cluster clusters.Cluster) error {
	host, err := s.engine.Host(ctx)
	if err != nil {
		return err
	}
	// A host that is lost must not keep the others' nodes down. Its machines will say what is wrong.
	all, err := c.Containers(ctx, cluster, s.engine)
	if _, elsewhere := errors.AsType[*container.UnreachableError](err); err != nil && !elsewhere {
		return err
	}
	var group errgroup.Group
	for _, stopped := range all {
		// One that never ran is the provider's to finish.
		if stopped.State == container.Exited {
			group.Go(func() error { return stopped.Engine.Start(ctx, stopped.ID) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}

	// expected maps each Node that should report to its container.
	expected := map[string]string{}
	for _, machine := range cluster.Machines {
		if machine.Node != "" && slices.ContainsFunc(all, func(c clusters.Container) bool { return c.Name == machine.Container }) {
			expected[machine.Node] = machine.Container
		}
	}
	// The provider reports missing containers, with the way to recover. Without a quorum, no node can report.
	controlPlaneCount, presentCount := 0, 0
	for _, machine := range cluster.Machines {
		if machine.Role == identity.ControlPlane && machine.Node != "" {
			controlPlaneCount++
			if expected[machine.Node] != "" {
				presentCount++
			}
		}
	}
	if controlPlaneCount > 0 && presentCount <= controlPlaneCount/2 {
		return nil
	}
	// Only the controllers bring a load balancer back, and no health check can reach the nodes before they have.
	if len(expected) == 0 || !slices.ContainsFunc(all, func(c clusters.Container) bool {
		return c.Labels[identity.RoleLabel] == identity.LoadBalancer && c.State != container.Created
	}) {
		return nil
	}
	workload, err := c.Workload(ctx, cluster)
	if err != nil {
		return err
	}
	var unanswered error
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, kubeletPatience, true, func(context.Context) (bool, error) {
		var heard sets.Set[string]
		heard, unanswered = clusters.HeardSince(ctx, workload, host.Time)
		maps.DeleteFunc(expected, func(node, _ string) bool { return heard.Has(node) })
		return len(expected) == 0, nil
	})
	switch {
	case unanswered != nil:
		return fmt.Errorf("its API server does not answer: %w", unanswered)
	case len(expected) > 0:
		return fmt.Errorf(`some nodes have not reported; see %s, or give them up with "docker rm -f %s"`,
			cluster.FormatCommand("logs", "--out", "logs"), strings.Join(slices.Sorted(maps.Values(expected)), " "))
	}
	return nil
}
