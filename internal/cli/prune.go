package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/kubeconfig"
	"github.com/capdock/capdock/internal/leftovers"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/network"
)

func pruneCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "List what capdock made that no cluster owns any more and, after asking, remove it",
		Args:  cobra.NoArgs,
	}
	gone := cmd.Flags().StringSlice("gone", nil, "also remove what belongs to this `OWNER`, as listed, which you know to be gone for good")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	dryRun := cmd.Flags().Bool("dry-run", false, "only list")
	cmd.RunE = s.runE(func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		listed, err := s.findLeftovers(ctx, *gone)
		if err != nil {
			return err
		}
		for _, name := range *gone {
			if !slices.ContainsFunc(listed.ownerless, func(item leftovers.Item) bool { return item.Owner == name }) {
				return badInputf(`nothing that can be removed belongs to %q; "capdock prune --dry-run" lists the owners`, name)
			}
		}
		s.display.Close()
		if !listed.print(cmd.OutOrStdout()) || *dryRun {
			return nil
		}
		if !*yes {
			if err := s.confirm(cmd, "what has no owner"); err != nil {
				return err
			}
		}
		// An owner may have turned up while the user was thinking.
		still, err := s.findLeftovers(ctx, *gone)
		if err == nil {
			err = s.removeLeftovers(ctx, listed, still)
		}
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Removed.")
		}
		return err
	})
	return cmd
}

type pruning struct {
	ownerless, foreign []leftovers.Item
	networks, entries  []string
}

func (s *session) findLeftovers(ctx context.Context, gone []string) (found pruning, err error) {
	entries, err := s.entries.Names()
	if err != nil {
		return found, err
	}
	ask := func(ctx context.Context) (none leftovers.Management, _ error) {
		c, err := s.connect(ctx)
		switch {
		case errors.Is(err, management.ErrAbsent):
			found.entries = entries
			return none, nil
		case err != nil:
			return none, err
		}
		var all clusterv1.ClusterList
		if err := c.List(ctx, &all); err != nil {
			return none, err
		}
		for _, cluster := range all.Items {
			entries = slices.DeleteFunc(entries, func(name string) bool { return name == kubeconfig.Name(client.ObjectKeyFromObject(&cluster)) })
		}
		found.entries = entries
		return c.Owners(ctx, s.external == nil)
	}
	if found.ownerless, found.foreign, err = (leftovers.Search{Engine: s.engine, Ask: ask, HasPlane: s.plane.Exists, Gone: gone}).Find(ctx); err != nil {
		return found, err
	}
	found.networks, err = (&network.Allocator{Engine: s.engine}).Unused(ctx)
	return found, err
}

// print reports whether there is anything to remove.
func (p pruning) print(out io.Writer) bool {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	row := func(format string, cells ...any) { _, _ = fmt.Fprintf(table, format+"\n", cells...) }
	items := func(items []leftovers.Item) {
		for _, item := range items {
			row("  %s\t%s\t%s\t%s", item.Kind, item.Name, item.Cluster, item.Owner)
		}
	}
	if len(p.foreign) > 0 {
		row("Left alone, because the owner at the end of the line may still exist:")
		items(p.foreign)
		row("Ask that management cluster with --management-kubeconfig FILE, or say that it is gone with --gone OWNER.\n")
	}
	if len(p.ownerless)+len(p.networks)+len(p.entries) == 0 {
		row("There is nothing to remove.")
		return false
	}
	row("These have no owner:")
	items(p.ownerless)
	for _, name := range p.networks {
		row("  network\t%s", name)
	}
	for _, name := range p.entries {
		row("  kubeconfig entry\t%s", name)
	}
	return true
}

func (s *session) removeLeftovers(ctx context.Context, listed, still pruning) error {
	var errs []error
	// Docker does not remove a volume that a container has.
	for _, kind := range []string{"container", "volume"} {
		var group errgroup.Group
		for _, item := range listed.ownerless {
			if item.Kind == kind && slices.ContainsFunc(still.ownerless, item.Same) {
				group.Go(func() error { return item.Remove(ctx, s.engine) })
			}
		}
		errs = append(errs, group.Wait())
	}
	errs = append(errs, s.exclusively(ctx, func() error { return (&network.Allocator{Engine: s.engine}).Release(ctx) }))
	for _, name := range listed.entries {
		if slices.Contains(still.entries, name) {
			errs = append(errs, s.entries.Remove(name))
		}
	}
	return errors.Join(errs...)
}
