package cli

import (
	"github.com/spf13/cobra"

	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/management/controllers"
	"github.com/capdock/capdock/pkg/container"
)

func managerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    management.ManagerCommand,
		Short:  "Run the embedded plane's controllers, inside their container",
		Hidden: true,
		Args:   cobra.NoArgs,
	}
	check := cmd.Flags().Bool(management.CheckFlag, false, "exit once the engine has responded")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*check {
			return controllers.Run(cmd.Context())
		}
		engine, err := container.NewDocker()
		if err != nil {
			return err
		}
		return container.WithDeadlines(engine).Ping(cmd.Context())
	}
	return cmd
}
