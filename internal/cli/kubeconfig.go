package cli

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/kubeconfig"
)

func kubeconfigCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "kubeconfig NAME | --management",
		Short:             "Print a kubeconfig that works from this host",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	ofManagement := cmd.Flags().Bool("management", false, "print the management plane's, for kubectl and clusterctl")
	cmd.RunE = s.runE(func(cmd *cobra.Command, args []string) error {
		if *ofManagement == (len(args) == 1) {
			return badInputf("give a cluster's name or --management")
		}
		var config *clientcmdapi.Config
		var err error
		if *ofManagement {
			config, err = s.managementKubeconfig(cmd.Context())
		} else {
			config, err = s.kubeconfigOf(cmd.Context(), args[0])
		}
		if err != nil {
			return err
		}
		content, err := clientcmd.Write(*config)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(content)
		}
		return err
	})
	return cmd
}

func (s *session) kubeconfigOf(ctx context.Context, name string) (*clientcmdapi.Config, error) {
	c, cluster, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return clusterKubeconfig(ctx, c, cluster)
}

func clusterKubeconfig(ctx context.Context, c *clusters.Client, cluster clusters.Cluster) (*clientcmdapi.Config, error) {
	config, err := c.Kubeconfig(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return kubeconfig.Renamed(config, kubeconfig.Name(cluster.Key()))
}
