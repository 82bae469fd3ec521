package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/workqueue"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/printable"
)

func statusCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "status [NAME]",
		Short:             "Show clusters and their machines, with why anything is waiting",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	output := cmd.Flags().StringP("output", "o", "tree", "`FORMAT`: tree or json")
	cmd.RunE = s.runE(func(cmd *cobra.Command, args []string) error {
		if *output != "tree" && *output != "json" {
			return badInputf("--output must be tree or json, not %q", *output)
		}
		namespace := ""
		if cmd.Flags().Changed("namespace") {
			namespace = s.namespace
		}
		found, err := s.getStatus(cmd.Context(), namespace, args)
		if err != nil {
			return err
		}
		if *output == "json" {
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(map[string]any{"clusters": found})
		}
		_, err = io.WriteString(cmd.OutOrStdout(), printable.Escape(tree(found)))
		return err
	})
	return cmd
}

func (s *session) getStatus(ctx context.Context, namespace string, names []string) ([]clusters.Cluster, error) {
	c, err := s.connect(ctx)
	if errors.Is(err, management.ErrAbsent) && len(names) == 0 {
		return []clusters.Cluster{}, nil
	} else if err != nil {
		return nil, err
	}
	found := make([]clusters.Cluster, 1)
	if len(names) > 0 {
		found[0], err = c.ObserveOne(ctx, s.key(names[0]))
	} else {
		found, err = c.Observe(ctx, namespace)
	}
	if err != nil {
		return nil, err
	}
	workqueue.ParallelizeUntil(ctx, 16, len(found), func(index int) { c.CheckReady(ctx, &found[index], s.engine) })
	return found, ctx.Err()
}

func tree(found []clusters.Cluster) string {
	if len(found) == 0 {
		return "There are no clusters. Make one with \"capdock up\".\n"
	}
	var out strings.Builder
	for _, cluster := range found {
		name := strings.TrimPrefix(cluster.Key().String(), "default/")
		fmt.Fprintf(&out, "%s  %s  %s\n", name, cluster.Version, summary(cluster.State))
		// A failed machine gives its own message below.
		if cluster.Reason != clusters.MachineFailed {
			explain(&out, "│  ", cluster.State)
		}
		width := 0
		for _, machine := range cluster.Machines {
			width = max(width, len(machine.Name))
		}
		for i, machine := range cluster.Machines {
			branch, stem := "├─", "│    "
			if i == len(cluster.Machines)-1 {
				branch, stem = "└─", "     "
			}
			fmt.Fprintf(&out, "%s %-*s  %-13s  %s  %s\n", branch, width, machine.Name, machine.Role, machine.Version, summary(machine.State))
			explain(&out, stem, machine.State)
		}
	}
	return out.String()
}

func summary(state clusters.State) string { return cmp.Or(state.Reason, "Ready") }

func explain(out *strings.Builder, indent string, state clusters.State) {
	for line := range strings.Lines(state.Message) {
		out.WriteString(indent + strings.TrimRight(line, "\r\n") + "\n")
	}
}
