package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/doctor"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

func doctorCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the engine, cgroups, inotify, memory, disk, routes and images",
		Args:  cobra.NoArgs,
		RunE: s.runE(func(cmd *cobra.Command, _ []string) error {
			results := s.doctor().Quick(cmd.Context())
			if len(results) > 1 {
				images := append([]string{node.Image(clusters.DefaultKubernetesVersion), loadbalancer.DefaultImage}, management.Images...)
				results = append(results, s.doctor().Routes(cmd.Context()), s.doctor().Images(cmd.Context(), images))
			}
			return report(cmd.OutOrStdout(), results)
		}),
	}
}

// checkHost runs the quick checks, and shows only what is wrong.
func (s *session) checkHost(cmd *cobra.Command) error {
	return report(cmd.ErrOrStderr(), slices.DeleteFunc(s.doctor().Quick(cmd.Context()), func(r doctor.Result) bool { return r.Level == doctor.OK }))
}

func report(out io.Writer, results []doctor.Result) (err error) {
	for _, result := range results {
		_, _ = fmt.Fprintf(out, "%-8s %-8s %s\n", result.Level, result.Check, result.Finding)
		if result.Fix != "" {
			_, _ = fmt.Fprintf(out, "%17s %s\n", "fix:", result.Fix)
		}
		if result.Level == doctor.Failure {
			err = errors.New("this host cannot run clusters until the failures above are fixed")
		}
	}
	return err
}
