package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/capdock/capdock/internal/build"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of capdock and of the Cluster API within it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "capdock %s %s/%s, Cluster API %s\n", build.Version(), runtime.GOOS, runtime.GOARCH, build.ClusterAPI())
			return err
		},
	}
}
