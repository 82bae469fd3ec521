// Package controllers holds the provider's reconcilers. Each pass observes Docker and the
// nodes, acts on the difference, and reports it in conditions, which decide nothing.
package controllers

import (
	"context"
	"errors"
	"net/netip"
	"runtime"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockerclusters;dockermachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockermachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockerclusters/status;dockermachines/status;dockermachinetemplates/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Options configure the reconcilers.
type Options struct {
	Engine container.Engine
	// Dial connects to another engine. It defaults to Docker's client.
	Dial      func(host string, credentials container.Credentials) (RemoteEngine, error)
	Workloads clustercache.ClusterCache
	// ManagementNetwork is the Docker network that Cluster API's controllers are on.
	ManagementNetwork string
	// NodeAddress, if known, is that of the management cluster's node. It shows whether
	// ManagementNetwork is right, which it is not once a cluster manages itself.
	NodeAddress netip.Addr
	// Self, if set, selects the container that the controllers run in, which is ours to join to other networks.
	Self container.Labels
	// Namespace and WatchFilter, if set, limit which objects are reconciled.
	Namespace   string
	WatchFilter string
	Concurrency int
}

// provider is what the reconcilers share.
type provider struct {
	Options
	// management is the name that containers are signed with.
	management string
	client     client.Client
	// apiReader reads Secrets and ConfigMaps, which are not worth caching.
	apiReader client.Reader
	recorder  events.EventRecorder
	addresses *network.Allocator
	// loadBalancerLocks, by cluster id, keep two changes to one haproxy from crossing.
	loadBalancerLocks keymutex.KeyMutex
	// helperLocks, by a DockerCluster's key, keep its deletion from missing a Service's new forwarder.
	helperLocks keymutex.KeyMutex
	remotes     remotes
	// watchEngine wakes the owners of an engine's containers as these change, until ctx ends.
	watchEngine func(context.Context, container.Engine)
}

func lock(locks keymutex.KeyMutex, key string) (unlock func()) {
	locks.LockKey(key)
	return func() { _ = locks.UnlockKey(key) }
}

// Setup adds every reconciler to the manager. Background work ends with ctx.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	management, err := ManagementName(ctx, mgr.GetAPIReader(), options.Self != nil)
	if err != nil {
		return err
	}
	options.Engine = container.WithDeadlines(options.Engine)
	if options.Dial == nil {
		options.Dial = dialDocker
	}
	p := &provider{
		management:        management,
		Options:           options,
		client:            mgr.GetClient(),
		apiReader:         mgr.GetAPIReader(),
		recorder:          mgr.GetEventRecorder("capdock"),
		loadBalancerLocks: keymutex.NewHashed(256),
		helperLocks:       keymutex.NewHashed(256),
		remotes:           remotes{ctx: ctx, open: map[remoteKey]*remote{}},
	}
	p.addresses = &network.Allocator{Engine: options.Engine, Elsewhere: p.remoteAddresses}
	clusters := &clusterReconciler{provider: p, jobs: newJobs(ctx)}
	machines := &machineReconciler{
		provider: p, jobs: newJobs(ctx), earlyBoots: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
		images: node.ImageLoader{From: p.Engine}, placements: placements{chosen: map[client.ObjectKey]string{}},
	}
	workloads := &workloadReconciler{provider: p, waker: newWaker(), machines: machines.jobs.waker}
	workloads.policyCaches.ctx = ctx
	volumes := &storageReconciler{provider: p, waker: newWaker()}
	services := &serviceReconciler{provider: p, waker: newWaker()}
	p.watchEngine = func(ctx context.Context, engine container.Engine) {
		(&engineWatcher{
			engine: engine, namespace: p.Namespace, machines: machines.jobs.waker, services: services.waker,
			clusters: []waker{clusters.jobs.waker, workloads.waker, volumes.waker},
		}).run(ctx)
	}
	return errors.Join(
		indexRemoteMachines(ctx, mgr),
		services.setup(mgr),
		clusters.setup(mgr),
		machines.setup(mgr),
		workloads.setup(mgr),
		volumes.setup(mgr),
		(&controlPlaneReconciler{provider: p}).setup(mgr),
		(&poolReconciler{p}).setup(mgr),
		(&machineTemplateReconciler{p}).setup(mgr),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			p.watchEngine(ctx, p.Engine)
			return nil
		})),
	)
}

// The usual cap of 16 minutes is too long for someone who has just fixed the cause.
const maxRetryDelay = 30 * time.Second

func (p *provider) controllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: p.Concurrency,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, maxRetryDelay),
		ReconciliationTimeout:   2 * time.Minute,
		// controller-runtime v0.24's priority queue deadlocks if an object is enqueued during its shutdown, which is
		// when background operations end and enqueue theirs.
		UsePriorityQueue: new(false),
	}
}
