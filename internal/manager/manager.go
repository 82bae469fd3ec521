// Package manager assembles the provider's controllers and webhooks into a controller manager.
package manager

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/capdock/capdock/api/v1beta1"
	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/internal/webhooks"
)

// Scheme returns every kind that the provider reads or writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme,
		runtimev1.AddToScheme, infrav1.AddToScheme, v1beta1.AddToScheme,
	)
	utilruntime.Must(kinds.AddToScheme(scheme))
	return scheme
}

// New returns a manager that is ready to start. It fills in the scheme, the cache and the workload connections.
func New(ctx context.Context, config *rest.Config, options ctrl.Options, provider controllers.Options) (ctrl.Manager, error) {
	// Most of the heap is the workload clusters' connections, which live long, and Go would by default let it double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(35)
	}
	options.Scheme = Scheme()
	options.Cache.ByObject = controllers.CacheOptions()
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	if provider.Namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{provider.Namespace: {}}
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	provider.Workloads, err = ConnectWorkloads(ctx, mgr, clustercache.Options{
		SecretClient:     mgr.GetAPIReader(),
		WatchFilterValue: provider.WatchFilter,
		ClusterFilter:    func(cluster *clusterv1.Cluster) bool { return cluster.Spec.InfrastructureRef.Kind == "DockerCluster" },
		Client:           clustercache.ClientOptions{UserAgent: "capdock"},
		Cache:            clustercache.CacheOptions{DefaultTransform: cache.TransformStripManagedFields()},
	}, provider.Concurrency)
	if err != nil {
		return nil, err
	}
	return mgr, AddProvider(ctx, mgr, provider)
}

// AddProvider adds the provider's controllers, webhooks and health checks to a manager.
func AddProvider(ctx context.Context, mgr ctrl.Manager, provider controllers.Options) error {
	return errors.Join(
		controllers.Setup(ctx, mgr, provider),
		webhooks.Setup(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		// Docker is left out: while it is down, admission must work and conditions must say so.
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
	)
}

// ConnectWorkloads keeps a connection to each workload cluster, and is quick to make it.
func ConnectWorkloads(ctx context.Context, mgr ctrl.Manager, options clustercache.Options, concurrency int) (clustercache.ClusterCache, error) {
	options.Cache.ByObject = controllers.WorkloadCacheOptions()
	wanted := forgettingNamesakes(options.ClusterFilter)
	// A connection to a stopped cluster would be taken for good for a minute, and hold up whatever used it.
	options.ClusterFilter = func(cluster *clusterv1.Cluster) bool { return wanted(cluster) && !infrav1.IsStopped(cluster) }
	workloads, err := clustercache.SetupWithManager(ctx, mgr, options, controller.Options{MaxConcurrentReconciles: concurrency})
	if err != nil {
		return nil, err
	}
	// The first node is not Ready until we have connected, and the default between attempts is 30 s.
	tunable, ok := workloads.(interface{ SetConnectionCreationRetryInterval(time.Duration) })
	if !ok {
		return nil, errors.New("this version of Cluster API does not let the connection retry interval be set")
	}
	tunable.SetConnectionCreationRetryInterval(500 * time.Millisecond)
	return workloads, nil
}

// forgettingNamesakes refuses, once, a Cluster that has taken the name of another, which drops the old
// connection. Cluster API misses a deletion if it is probing just then, and goes on dialling for a minute.
func forgettingNamesakes(filter clustercache.ClusterFilter) clustercache.ClusterFilter {
	const rememberedClusters = 10000
	seen := lru.New(rememberedClusters)
	return func(cluster *clusterv1.Cluster) bool {
		key := client.ObjectKeyFromObject(cluster)
		previous, known := seen.Get(key)
		seen.Add(key, cluster.UID)
		return (!known || previous == cluster.UID) && (filter == nil || filter(cluster))
	}
}
