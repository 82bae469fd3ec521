package cli

import "github.com/spf13/cobra"

func initCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Start or upgrade the management plane alone",
		Args:  cobra.NoArgs,
		RunE: s.runE(func(cmd *cobra.Command, _ []string) error {
			if s.external != nil {
				return badInputf(`init is for the embedded plane; install into another with "clusterctl init --infrastructure docker"`)
			}
			if err := s.checkHost(cmd); err != nil {
				return err
			}
			_, err := s.start(cmd.Context())
			return err
		}),
	}
}
