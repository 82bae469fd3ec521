// Package controllers is the embedded plane's manager: Cluster API's own reconcilers and
// webhooks, with the provider's, in one process.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/feature"
	capicontroller "sigs.k8s.io/cluster-api/util/controller"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	provider "github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/management/kinds"
	"github.com/capdock/capdock/internal/manager"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

const concurrency = 10

// Run installs the API and reconciles until ctx ends.
func Run(ctx context.Context) error {
	logger := newLogger(os.Stderr)
	klog.SetLogger(logger)
	ctrl.SetLogger(logger)
	if err := errors.Join(os.RemoveAll(management.ReadyDirectory), feature.MutableGates.Set(kinds.FeatureGates)); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", management.KubeconfigFile)
	if err != nil {
		return err
	}
	config.QPS = -1
	if err := installAPI(ctx, config); err != nil {
		return fmt.Errorf("installing the API: %w", err)
	}

	// Each of Cluster API's three managers trims its cache of things that another needs, so none of theirs will do.
	byObject := provider.CacheOptions()
	ofAnyCluster, err := labels.Parse(clusterv1.ClusterNameLabel)
	if err != nil {
		return err
	}
	byObject[&corev1.Secret{}] = cache.ByObject{Label: ofAnyCluster}
	scheme := kinds.Scheme()
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:        scheme,
		Cache:         cache.Options{ByObject: byObject, SyncPeriod: new(10 * time.Minute), NewInformer: capicontroller.NewInformerFunc(scheme, "capdock")},
		Client:        setup.ManagerClientOptions(),
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{CertDir: management.KeyDirectory}),
	})
	if err != nil {
		return err
	}
	if err := addEverything(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func addEverything(ctx context.Context, mgr ctrl.Manager) error {
	engine, err := container.NewDocker()
	if err != nil {
		return err
	}
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	// One connection to each workload cluster serves every reconciler.
	workloads, err := manager.ConnectWorkloads(ctx, mgr, clustercache.Options{
		SecretClient: secrets, Cache: setup.ClusterCacheCacheOptions(), Client: workloadClientOptions(),
	}, concurrency)
	if err != nil {
		return err
	}
	return errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		cacheProviderKinds(ctx, mgr),
		addReconcilers(ctx, mgr, secrets, workloads),
		kinds.AddWebhooks(mgr, workloads),
		manager.AddProvider(ctx, mgr, provider.Options{
			Engine: engine, Workloads: workloads, ManagementNetwork: network.Own, Self: management.ManagerSelector, Concurrency: concurrency,
		}),
		mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error { return announceReady(ctx, mgr) })),
	)
}

// cacheProviderKinds starts now the informers through which Cluster API reads its providers' objects.
// Each would otherwise hold up the first cluster by a tenth of a second.
func cacheProviderKinds(ctx context.Context, mgr ctrl.Manager) error {
	var errs []error
	for _, kind := range []schema.GroupVersionKind{
		infrav1.GroupVersion.WithKind("DockerCluster"), infrav1.GroupVersion.WithKind("DockerMachine"),
		bootstrapv1.GroupVersion.WithKind("KubeadmConfig"), controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	} {
		for _, suffix := range []string{"", "Template"} {
			object := &unstructured.Unstructured{}
			object.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + suffix))
			_, err := mgr.GetCache().GetInformer(ctx, object)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func workloadClientOptions() clustercache.ClientOptions {
	options := setup.ClusterCacheClientOptions("capdock", 100, 200)
	// The control plane's reconciler reads CoreDNS's, and should not cache them all for it.
	options.Cache.DisableFor = append(options.Cache.DisableFor, &appsv1.Deployment{})
	return options
}

func announceReady(ctx context.Context, mgr ctrl.Manager) error {
	if err := recordProviders(ctx, mgr.GetClient()); err != nil {
		return fmt.Errorf("recording the providers for clusterctl: %w", err)
	}
	serving := mgr.GetWebhookServer().StartedChecker()
	if err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return serving(nil) == nil, nil }); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(management.ReadyDirectory, 0o700), os.WriteFile(filepath.Join(management.ReadyDirectory, "ready"), nil, 0o600)); err != nil {
		return err
	}
	_, err := fmt.Println(management.ReadyLine)
	return err
}
