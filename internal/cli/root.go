// Package cli is the capdock command, with one file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/capdock/capdock/internal/printable"
	"github.com/capdock/capdock/internal/progress"
)

// The exit codes, which docs/cli.md promises.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitGated       = 3
	exitInterrupted = 130
)

// badInput is an error in the command line or in a file, found before anything was changed.
type badInput struct{ error }

func badInputf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// Run runs the command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// client-go logs the errors that it also returns. The manager subcommand sets its own logger.
	klog.SetLogger(logr.Discard())
	s := &session{display: progress.New(stderr), args: args}
	parsed := false
	root := &cobra.Command{
		Use:           "capdock",
		Short:         "Real Kubernetes clusters in Docker, through Cluster API",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			parsed = err == nil
			return err
		},
	}
	root.PersistentFlags().StringVarP(&s.namespace, "namespace", "n", "default", "namespace of the cluster in the management cluster")
	root.PersistentFlags().StringVar(&s.externalKubeconfig, "management-kubeconfig", "", "use the management cluster of this kubeconfig `FILE` rather than the embedded plane")
	root.AddCommand(upCommand(s), downCommand(s), stopCommand(s), startCommand(s), zoneCommand(s), nodeCommand(s), pruneCommand(s), initCommand(s), statusCommand(s), kubeconfigCommand(s),
		planCommand(s), verifyCommand(s), loadCommand(s), logsCommand(s), doctorCommand(s), versionCommand(), managerCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	s.display.Close()
	_, isBadInput := errors.AsType[badInput](err)
	if err == nil {
		return 0
	}
	message := printable.Escape(err.Error())
	switch {
	case ctx.Err() != nil:
		root.PrintErrln(`Interrupted. Run the command again to go on, or "capdock down" to remove a cluster.`)
		return exitInterrupted
	case !parsed:
		root.PrintErrf("Error: %v\nSee \"%s --help\".\n", message, command.CommandPath())
		return exitBadInput
	case isBadInput:
		root.PrintErrln("Error:", message)
		return exitBadInput
	}
	root.PrintErrln("Error:", message)
	if _, gated := errors.AsType[gateError](err); gated {
		return exitGated
	}
	return exitFailed
}
