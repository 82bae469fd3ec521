package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capdock/capdock/internal/clusters"
)

func nodeCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "node", Short: "Act on one node of a cluster", Args: cobra.NoArgs}
	// Without this, cobra answers an unknown subcommand with help and success.
	cmd.RunE = func(*cobra.Command, []string) error { return badInputf("the only subcommand is node replace") }
	replace := &cobra.Command{
		Use:   "replace CLUSTER NODE",
		Short: "Replace a node with a new one, and wait until the cluster is Ready",
		Long: `Replace drains and deletes the node, and Cluster API creates another. Persistent volumes and loaded images are kept.
NODE is the name that "capdock status", "kubectl get nodes" or "docker ps" shows.`,
		Example: "  capdock node replace dev dev-md-0-6ncjx-c64n7-pzkj2",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: s.completeClusters,
	}
	timeout := replace.Flags().Duration("timeout", 20*time.Minute, "how long the command may take")
	replace.RunE = s.runWithTimeout(timeout, func(cmd *cobra.Command, args []string) error {
		cluster, err := s.replaceNode(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		s.display.Close()
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Node %s of cluster %s has been replaced.%s\n", args[1], cluster.Name, formatRequiredAction(cluster))
		return err
	})
	cmd.AddCommand(replace)
	return cmd
}

func (s *session) replaceNode(ctx context.Context, clusterName, nodeName string) (clusters.Cluster, error) {
	c, found, err := s.choose(ctx, []string{clusterName})
	if err != nil {
		return clusters.Cluster{}, err
	}
	cluster := found[0]
	index := slices.IndexFunc(cluster.Machines, func(m clusters.Machine) bool {
		return nodeName != "" && slices.Contains([]string{m.Name, m.Node, m.Container}, nodeName)
	})
	if index < 0 {
		var names []string
		for _, machine := range cluster.Machines {
			names = append(names, machine.Name)
		}
		return cluster, badInputf("cluster %s has no node %q; its nodes are %s", cluster.Name, nodeName, strings.Join(names, ", "))
	}
	if slices.Contains([]string{clusters.Stopped, clusterv1.PausedReason, clusterv1.DeletingReason}, cluster.Reason) {
		return cluster, fmt.Errorf("cluster %s is not running. %s", cluster.Name, cluster.Message)
	}
	target := cluster.Machines[index]
	if err := c.ReplaceMachine(ctx, cluster, target); err != nil {
		return cluster, err
	}
	_, err = s.follow(ctx, c, cluster.Key(), func(_ context.Context, current *clusters.Cluster) (bool, error) {
		for _, machine := range current.Machines {
			isNew := !slices.ContainsFunc(cluster.Machines, func(m clusters.Machine) bool { return m.Name == machine.Name })
			if isNew && machine.Failed {
				return false, fmt.Errorf("%s: %s", machine.Name, machine.Message)
			}
		}
		if current.IsSettled() {
			current.State = clusters.State{Message: "Waiting for " + target.Name + " to be replaced"}
		}
		return !slices.ContainsFunc(current.Machines, func(m clusters.Machine) bool { return m.Name == target.Name }), nil
	})
	if err != nil {
		return cluster, err
	}
	return s.awaitReady(ctx, c, cluster.Key())
}
