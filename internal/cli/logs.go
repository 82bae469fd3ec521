package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/capdock/capdock/internal/bundle"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/pkg/container"
)

func logsCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logs NAME --out DIR",
		Short:             "Write a support bundle, with secrets removed",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	out := cmd.Flags().String("out", "", "a new or empty `DIR` to write to")
	_ = cmd.MarkFlagRequired("out")
	cmd.RunE = s.runE(func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if existing, _ := os.ReadDir(*out); len(existing) > 0 {
			return badInputf("%s is not empty; name a new folder, so that nothing is overwritten", *out)
		}
		c, cluster, err := s.find(ctx, args[0])
		if err != nil {
			return err
		}
		if err := s.writeBundle(ctx, c, cluster, *out); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", *out)
		return err
	})
	return cmd
}

func (s *session) writeBundle(ctx context.Context, c *clusters.Client, cluster clusters.Cluster, directory string) (err error) {
	var plane []container.Container
	if s.external == nil {
		if plane, err = s.engine.List(ctx, management.Selector); err != nil {
			return err
		}
	}
	return (&bundle.Bundle{Management: c, Engine: s.engine, Cluster: cluster, Directory: directory}).Write(ctx, plane)
}
