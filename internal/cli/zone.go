package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
)

func zoneCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "zone", Short: "Take one of a cluster's failure domains out, or bring it back", Args: cobra.NoArgs}
	// Without this, cobra answers an unknown subcommand with help and success.
	cmd.RunE = func(*cobra.Command, []string) error { return badInputf("say zone down, zone isolate or zone up") }
	timeout := cmd.PersistentFlags().Duration("timeout", 10*time.Minute, "how long the command may take")
	for _, verb := range []struct {
		name, short, result string
		outage              infrav1.OutageType
	}{
		{"down", "Cut the power of a zone's nodes", "down", infrav1.OutageDown},
		{"isolate", "Leave a zone's nodes running, and able to reach only each other", "isolated", infrav1.OutageIsolated},
		{"up", "Bring a zone back, and wait until its nodes work", "up", ""},
	} {
		cmd.AddCommand(&cobra.Command{
			Use: verb.name + " NAME ZONE", Short: verb.short, Example: "  capdock zone " + verb.name + " dev fd2",
			Args: cobra.ExactArgs(2), ValidArgsFunction: s.completeClusters,
			RunE: s.runWithTimeout(timeout, func(cmd *cobra.Command, args []string) error {
				if err := s.setZone(cmd.Context(), args[0], infrav1.Outage{FailureDomain: args[1], Type: verb.outage}); err != nil {
					return err
				}
				s.display.Close()
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "Zone %s of cluster %s is %s.\n", args[1], args[0], verb.result)
				return err
			}),
		})
	}
	return cmd
}

func (s *session) setZone(ctx context.Context, name string, outage infrav1.Outage) error {
	_, cluster, err := s.find(ctx, name)
	switch {
	case err != nil:
		return err
	case !slices.Contains(cluster.FailureDomains, outage.FailureDomain):
		return badInputf("cluster %s has no zone %q; its failure domains are [%s]", name, outage.FailureDomain, strings.Join(cluster.FailureDomains, " "))
	case cluster.Reason == clusters.Stopped || cluster.Reason == clusterv1.PausedReason:
		return fmt.Errorf("cluster %s is not running. %s", name, cluster.Message)
	}
	// A plane that an older release started does not know of outages.
	c, err := s.start(ctx)
	if err != nil {
		return err
	}
	othersAreOut, err := c.SetOutage(ctx, cluster.Key(), outage)
	if err != nil {
		return err
	}
	if outage.Type != "" {
		return s.followZone(ctx, c, cluster, outage.FailureDomain, func(_ context.Context, machines []clusters.Machine) bool {
			return !slices.ContainsFunc(machines, func(m clusters.Machine) bool {
				return m.Reason != outage.Type.Reason() && m.Reason != clusterv1.DeletingReason
			})
		})
	}
	if err := s.awaitZone(ctx, c, cluster, outage.FailureDomain, othersAreOut); err != nil || othersAreOut {
		return err
	}
	_, err = s.awaitReady(ctx, c, cluster.Key())
	return err
}

// awaitZone waits for fresh word from each kubelet, since a Node stays Ready through a short outage.
// While other zones are out there may be no API server to hear it, and running nodes will do.
func (s *session) awaitZone(ctx context.Context, c *clusters.Client, cluster clusters.Cluster, zone string, othersAreOut bool) error {
	host, err := s.engine.Host(ctx)
	if err != nil {
		return err
	}
	return s.followZone(ctx, c, cluster, zone, func(ctx context.Context, machines []clusters.Machine) bool {
		if slices.ContainsFunc(machines, func(m clusters.Machine) bool { return !m.Runs }) {
			return false
		}
		if othersAreOut {
			return true
		}
		workload, err := c.Workload(ctx, cluster)
		if err != nil {
			return false
		}
		heard, err := clusters.HeardSince(ctx, workload, host.Time)
		return err == nil && !slices.ContainsFunc(machines, func(m clusters.Machine) bool { return !heard.Has(m.Node) })
	})
}

func (s *session) followZone(ctx context.Context, c *clusters.Client, cluster clusters.Cluster, zone string, done func(context.Context, []clusters.Machine) bool) error {
	_, err := s.follow(ctx, c, cluster.Key(), func(ctx context.Context, cluster *clusters.Cluster) (bool, error) {
		machines := slices.DeleteFunc(slices.Clone(cluster.Machines), func(m clusters.Machine) bool { return m.FailureDomain != zone })
		for _, m := range machines {
			if m.Failed && m.Reason != infrav1.OutageDown.Reason() && m.Reason != infrav1.OutageIsolated.Reason() {
				return false, errors.New(m.Name + ": " + m.Message)
			}
		}
		return done(ctx, machines), nil
	})
	return err
}
