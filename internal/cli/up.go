package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	semver "k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/kubeconfig"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/preflight"
	"github.com/capdock/capdock/internal/progress"
)

type upOptions struct {
	name    string
	files   []string
	shape   clusters.Shape
	timeout time.Duration
}

func upCommand(s *session) *cobra.Command {
	var o upOptions
	cmd := &cobra.Command{
		Use:   "up [NAME]",
		Short: "Make a cluster, or bring one to the shape asked for",
		Long: `Up starts the management plane if need be, and makes a cluster, named "` + clusters.DefaultName + `" by default.
It returns when the cluster can run a pod, resolve a Service and bind a claim, and makes the cluster your current context.
Run again, it scales or upgrades as the flags say, and leaves the rest as it is.`,
		Example: `  capdock up
  capdock up ha --control-planes 3 --workers 2
  capdock up --publish 8080:30080 --registry
  capdock up -f cluster.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeClusters,
	}
	flags := cmd.Flags()
	controlPlanes := flags.Int32("control-planes", 1, "number of control-plane nodes, which must be odd")
	workers := flags.Int32("workers", 1, "number of worker nodes")
	kubernetes := flags.String("kubernetes", clusters.DefaultKubernetesVersion, "Kubernetes `VERSION`")
	flags.StringVar(&o.shape.IPFamily, "ip-family", "", "`FAMILY` of a new cluster's pods and Services: ipv4, which is the default, ipv6 or dual")
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "apply this `FILE` or folder of Cluster API manifests, with ${VAR} substituted; - is standard input")
	flags.DurationVar(&o.timeout, "timeout", 20*time.Minute, "how long the command may take")
	remediation := flags.Bool("remediation", false, "replace a node that has been unreachable for two minutes")
	cmd.MarkFlagsMutuallyExclusive("filename", "remediation")
	settings := newSettingFlags()
	flags.AddFlagSet(settings.FlagSet)
	settings.VisitAll(func(flag *pflag.Flag) { cmd.MarkFlagsMutuallyExclusive("filename", flag.Name) })

	cmd.RunE = s.runWithTimeout(&o.timeout, func(cmd *cobra.Command, args []string) error {
		o.name = strings.Join(args, "")
		o.shape.ControlPlanes, o.shape.Workers = ifGiven(cmd, "control-planes", controlPlanes), ifGiven(cmd, "workers", workers)
		o.shape.Remediation = ifGiven(cmd, "remediation", remediation)
		if flags.Changed("kubernetes") {
			o.shape.Kubernetes = "v" + strings.TrimPrefix(*kubernetes, "v")
		}
		_, versionErr := semver.ParseSemantic(*kubernetes)
		nameErr := preflight.ValidateName(cmp.Or(o.name, clusters.DefaultName))
		switch {
		case versionErr != nil:
			return badInputf("--kubernetes must be a whole version such as %s, not %q", clusters.DefaultKubernetesVersion, *kubernetes)
		case *controlPlanes < 1 || *controlPlanes%2 == 0:
			return badInputf("--control-planes must be an odd number such as 1 or 3, for etcd's quorum")
		case *workers < 0 || int(*workers)+int(*controlPlanes) > infrav1.MaxNodes:
			return badInputf("--workers must be 0 or more, and a cluster has at most %d nodes", infrav1.MaxNodes)
		case nameErr != nil:
			return badInput{nameErr}
		case o.shape.IPFamily != "" && clusters.IPFamilies[o.shape.IPFamily] == nil:
			return badInputf("--ip-family must be ipv4, ipv6 or dual, not %q", o.shape.IPFamily)
		case isMistakenForRegistryPort(s.args, o.name):
			return badInputf("%s would be the cluster's name; for the registry's port, write --registry=%[1]s", o.name)
		case len(o.files) > 0:
			return s.up(cmd, o)
		}
		var err error
		name := cmp.Or(o.name, clusters.DefaultName)
		if o.shape.Settings, err = settings.read(name); err != nil {
			return err
		}
		if o.shape.IfNew, err = settings.defaults(name); err != nil {
			s.display.Set("proxy", progress.Done, "is left out: "+err.Error())
		}
		return s.up(cmd, o)
	})
	return cmd
}

// isMistakenForRegistryPort reports whether the name is a number that directly follows --registry, whose value is optional.
func isMistakenForRegistryPort(args []string, name string) bool {
	index := slices.Index(args, "--registry")
	return index >= 0 && index+1 < len(args) && args[index+1] == name && strings.Trim(name, "0123456789") == ""
}

func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

func (s *session) up(cmd *cobra.Command, o upOptions) error {
	ctx := cmd.Context()
	input, err := s.readInput(ctx, cmd.InOrStdin(), o)
	if err != nil {
		return badInput{err}
	}
	keys := input.keys
	if err := kubeconfig.CheckWritable(); err != nil {
		return badInput{err}
	}
	for _, key := range keys {
		if err := s.entries.CheckFree(kubeconfig.Name(key)); err != nil {
			return badInput{err}
		}
	}
	if err := s.checkHost(cmd); err != nil {
		return err
	}
	if err := s.checkManifests(ctx, input); err != nil {
		return err
	}
	// A version that has no image must not reach a cluster that works.
	if o.shape.Kubernetes != "" && !slices.ContainsFunc(input.objects, namesItsOwnImage) {
		if err := s.pull(ctx, node.Image(o.shape.Kubernetes)); err != nil {
			return err
		}
	}

	c, err := s.start(ctx)
	if err != nil {
		return err
	}
	if len(o.files) > 0 {
		err = s.applyManifests(ctx, c, input)
	} else {
		err = c.EnsureBuiltIn(ctx, keys[0], o.shape)
	}
	if err != nil {
		return err
	}

	if err := s.resume(ctx, c, keys); err != nil {
		return err
	}
	for _, key := range keys {
		if err := s.finish(ctx, cmd.OutOrStdout(), c, key); err != nil {
			return err
		}
	}
	return nil
}

// namesItsOwnImage looks at all of an object's text, since a ClusterClass may do it in a patch.
func namesItsOwnImage(object *unstructured.Unstructured) bool {
	return strings.Contains(fmt.Sprint(object.Object), "customImage")
}

func (s *session) finish(ctx context.Context, out io.Writer, c *clusters.Client, key client.ObjectKey) error {
	cluster, err := s.awaitReady(ctx, c, key)
	if err != nil {
		return err
	}
	config, err := clusterKubeconfig(ctx, c, cluster)
	if err != nil {
		return err
	}
	if err := s.entries.Add(config); err != nil {
		return err
	}
	s.display.Close()
	note := formatRequiredAction(cluster)
	if cluster.Registry != "" {
		note += " Push its images to " + cluster.Registry + "."
	}
	_, err = fmt.Fprintf(out, "Cluster %s is up, and %s is your current context.%s\n", cluster.Name, config.CurrentContext, note)
	return err
}

// formatRequiredAction returns a sentence, after a space, on what the user must do to make the cluster Ready, or "".
func formatRequiredAction(cluster clusters.Cluster) string {
	if !cluster.ActionRequired {
		return ""
	}
	return " " + cluster.Message
}
