package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/hints"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/progress"
)

const pollInterval = 200 * time.Millisecond

// follow shows a cluster until done says so. It ends with a NotFoundError if the cluster goes.
func (s *session) follow(ctx context.Context, c *clusters.Client, key client.ObjectKey, done func(context.Context, *clusters.Cluster) (bool, error)) (clusters.Cluster, error) {
	var last clusters.Cluster
	printer := statePrinter{display: s.display, reasons: map[string]timedReason{}}
	answered := time.Now()
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		cluster, err := c.ObserveOne(ctx, key)
		if _, gone := errors.AsType[clusters.NotFoundError](err); err != nil && !gone {
			// The last state says more than the error of a request that was cancelled.
			if ctx.Err() != nil {
				return false, ctx.Err()
			}
			if cause := s.whyUnanswered(ctx, err, time.Since(answered)); cause != nil {
				return false, cause
			}
			last.State = clusters.State{Reason: infrav1.RetryingReason, Message: err.Error()}
			printer.print("cluster "+key.Name, last.State)
			return false, nil
		}
		answered = time.Now()
		finished := false
		if err == nil {
			finished, err = done(ctx, &cluster)
			if !finished && ctx.Err() != nil && last.Message != "" {
				return false, ctx.Err()
			}
			printer.print("cluster "+key.Name, cluster.State)
		}
		for _, machine := range cluster.Machines {
			printer.print(machine.Name, machine.State)
		}
		for _, machine := range last.Machines {
			if !slices.ContainsFunc(cluster.Machines, func(m clusters.Machine) bool { return m.Name == machine.Name }) {
				s.display.Set(machine.Name, progress.Done, "removed")
			}
		}
		last = cluster
		return finished, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return last, timeoutError{key: key, cause: cmp.Or(last.Message, last.Reason, "the management cluster did not respond")}
	}
	return last, err
}

// timeoutError is one line that ends with what the cluster was waiting for.
type timeoutError struct {
	key   client.ObjectKey
	cause string
}

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out on cluster %s, which continues without this command (see %s): %s", e.key.Name,
		hints.Cluster{Namespace: e.key.Namespace, Name: e.key.Name}.FormatCommand("status"), strings.Join(strings.Fields(e.cause), " "))
}

// whyUnanswered returns nil while the management cluster may only be busy or restarting.
func (s *session) whyUnanswered(ctx context.Context, err error, silence time.Duration) error {
	const patience = 90 * time.Second
	if s.external == nil {
		if cause := s.plane.Check(ctx); cause != nil && !errors.Is(cause, management.ErrIncomplete) {
			return cause
		}
	}
	if silence > patience {
		return fmt.Errorf("the management cluster has not answered for %s; check it, and run the command again: %w", patience, err)
	}
	return nil
}

// awaitReady returns once the cluster is Ready, or needs an action of the user's to become so.
func (s *session) awaitReady(ctx context.Context, c *clusters.Client, key client.ObjectKey) (clusters.Cluster, error) {
	// The topology controller reports a transient conflict and a missing class alike.
	const topologyTimeout = 15 * time.Second
	// A failure from before this command may have been corrected by it, or since the provider last tried.
	const staleFailureTimeout = 6 * time.Second
	startTime, topologyHealthyTime := time.Now(), time.Now()
	return s.follow(ctx, c, key, func(ctx context.Context, cluster *clusters.Cluster) (bool, error) {
		if cluster.Reason != clusterv1.ClusterTopologyReconciledFailedReason {
			topologyHealthyTime = time.Now()
		}
		if cluster.Failed && time.Since(startTime) < staleFailureTimeout {
			return false, nil
		}
		if cluster.Failed || time.Since(topologyHealthyTime) > topologyTimeout {
			return false, errors.New(cluster.Message)
		}
		if err := s.pull(ctx, cluster.Images...); err != nil {
			return false, err
		}
		c.CheckReady(ctx, cluster, s.engine)
		if cluster.Failed && time.Since(startTime) >= staleFailureTimeout {
			return false, errors.New(cluster.Message)
		}
		return cluster.IsSettled(), nil
	})
}
