package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// Heartbeats change only a Node's status.
var nodeSpecChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return !equality.Semantic.DeepEqual(e.ObjectOld.(*corev1.Node).Spec, e.ObjectNew.(*corev1.Node).Spec)
}}

// workloadController starts one that reconciles DockerClusters, and is woken when their API servers come and go.
func (p *provider) workloadController(mgr ctrl.Manager, name string, w waker) *ctrl.Builder {
	return ctrl.NewControllerManagedBy(mgr).
		Named(name).
		For(&infrav1.DockerCluster{}).
		WithOptions(p.controllerOptions()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(p.dockerClusterOfCluster), specChanged).
		WatchesRawSource(p.Workloads.GetClusterSource(name, p.dockerClusterOfCluster)).
		WatchesRawSource(w.source())
}

// activeCluster returns nil for a DockerCluster that is not ours, not provisioned yet, paused or being deleted.
func (p *provider) activeCluster(ctx context.Context, key client.ObjectKey) (*clusterv1.Cluster, *infrav1.DockerCluster, error) {
	dockerCluster := &infrav1.DockerCluster{}
	if ours, err := p.get(ctx, key, dockerCluster); !ours {
		return nil, nil, err
	}
	cluster, err := optional[clusterv1.Cluster](ctx, p.client, key.Namespace, ownerName(dockerCluster, "Cluster"))
	if cluster == nil || !dockerCluster.Status.Initialization.Provisioned || deleting(cluster) || deleting(dockerCluster) || annotations.IsPaused(cluster, dockerCluster) {
		return nil, nil, err
	}
	return cluster, dockerCluster, nil
}

// watchWorkload has changes in a workload cluster enqueue one object, and returns its client.
func (p *provider) watchWorkload(ctx context.Context, cluster client.ObjectKey, watcher controller.Controller, enqueued client.ObjectKey,
	watches ...clustercache.WatcherOptions,
) (client.Client, error) {
	enqueue := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return requestFor(enqueued) })
	for _, options := range watches {
		options.Watcher, options.EventHandler = watcher, enqueue
		if err := p.Workloads.Watch(ctx, cluster, clustercache.NewWatcher(options)); err != nil {
			return nil, err
		}
	}
	return p.Workloads.GetClient(ctx, cluster)
}
