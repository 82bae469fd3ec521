// Command manager runs the provider in a management cluster.
package main

import (
	"flag"
	"fmt"
	"net/netip"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"
	"k8s.io/klog/v2"
	"sigs.k8s.io/cluster-api/util/flags"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/internal/inplace"
	"github.com/capdock/capdock/internal/manager"
	"github.com/capdock/capdock/pkg/container"
)

// The metrics endpoint checks its callers with these.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "manager:", err)
		os.Exit(1)
	}
}

func run() error {
	var (
		provider           controllers.Options
		webhooks           webhook.Options
		extensionNamespace string
		inPlace            bool
		diagnostics        flags.ManagerOptions
		logging            = logs.NewOptions()
		options            = ctrl.Options{LeaderElectionID: "capdock", LeaderElectionReleaseOnCancel: true}
	)
	pflag.StringVar(&provider.ManagementNetwork, "management-network", "kind", "Docker network that the management cluster is on.")
	pflag.TextVar(&provider.NodeAddress, "node-address", netip.Addr{}, "Address of the management cluster's node that this runs on.")
	pflag.StringVar(&provider.Namespace, "namespace", "", "Reconcile only this namespace. All of them by default.")
	pflag.StringVar(&provider.WatchFilter, "watch-filter", "", "Reconcile only objects whose label cluster.x-k8s.io/watch-filter has this value.")
	pflag.IntVar(&provider.Concurrency, "concurrency", 10, "Objects of each kind to reconcile at once.")
	pflag.BoolVar(&inPlace, "in-place-updates", false, "Register with Cluster API as its Runtime Extension for in-place updates.")
	pflag.StringVar(&extensionNamespace, "service-namespace", "capd-system", "Namespace of the webhook server's Service and certificate.")
	pflag.BoolVar(&options.LeaderElection, "leader-elect", false, "Reconcile only while holding the lease, so that replicas can stand by.")
	pflag.StringVar(&options.HealthProbeBindAddress, "health-addr", ":9440", "Address of /healthz and /readyz.")
	pflag.IntVar(&webhooks.Port, "webhook-port", 9443, "Port of the webhook server.")
	pflag.StringVar(&webhooks.CertDir, "webhook-cert-dir", "/etc/capdock/webhook", "Folder with the webhook server's tls.crt and tls.key.")
	flags.AddManagerOptions(pflag.CommandLine, &diagnostics)
	logsv1.AddFlags(logging, pflag.CommandLine)
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()

	if err := logsv1.ValidateAndApply(logging, nil); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())

	tlsOptions, metrics, err := flags.GetManagerOptions(diagnostics)
	if err != nil {
		return err
	}
	webhooks.TLSOpts = tlsOptions
	options.Metrics = *metrics
	hooks := &inplace.Hooks{}
	if options.WebhookServer, err = hooks.Serve(webhooks); err != nil {
		return err
	}

	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	if provider.Engine, err = container.NewDocker(); err != nil {
		return err
	}
	ctx := ctrl.SetupSignalHandler()
	mgr, err := manager.New(ctx, config, options, provider)
	if err != nil {
		return err
	}
	hooks.Client = mgr.GetClient()
	setupExtension := inplace.Unregister
	if inPlace {
		setupExtension = inplace.Register
	}
	if err := setupExtension(mgr, extensionNamespace); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
