package controllers

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

// clusterReconciler gives each DockerCluster its id, its network and its load balancer.
type clusterReconciler struct {
	*provider
	jobs *jobs
}

// clusterPass is one reconcile's view of a DockerCluster.
type clusterPass struct {
	*clusterReconciler
	dockerCluster *infrav1.DockerCluster
	// cluster is nil before one names the DockerCluster, and may be gone by deletion.
	cluster      *clusterv1.Cluster
	loadBalancer *container.Container
}

// A deletion raises the generation too.
var specChanged = builder.WithPredicates(predicate.GenerationChangedPredicate{})

func (r *clusterReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.DockerCluster{}).
		WithOptions(r.controllerOptions()).
		Owns(&corev1.Service{}).
		Owns(&discoveryv1.EndpointSlice{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.dockerClusterOfCluster), specChanged).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(r.dockerClusterOfMachine), specChanged).
		WatchesMetadata(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.dockerClustersUsingTemplate)).
		WatchesRawSource(r.jobs.waker.source()).
		Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *clusterReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	dockerCluster := &infrav1.DockerCluster{}
	if ours, err := r.get(ctx, request.NamespacedName, dockerCluster); !ours || annotations.IsExternallyManaged(dockerCluster) {
		r.jobs.stop(request.NamespacedName, "")
		return ctrl.Result{}, err
	}
	cluster, err := r.clusterOf(ctx, dockerCluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	if isPaused, _, err := paused.EnsurePausedCondition(ctx, r.client, cluster, dockerCluster); err != nil || isPaused {
		r.jobs.stop(request.NamespacedName, "")
		if isPaused {
			for _, selector := range identityOf(dockerCluster).OwnSelectors() {
				err = cmp.Or(r.withdrawSignatures(ctx, r.Engine, selector), err)
			}
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	c := &clusterPass{clusterReconciler: r, dockerCluster: dockerCluster, cluster: cluster}
	steps := []step{
		{run: c.checkCluster},
		{infrav1.LoadBalancerAvailableCondition, c.ensureLoadBalancer},
		{run: c.markProvisioned},
		{run: c.ensureHelpers},
	}
	if deleting(dockerCluster) {
		steps = []step{{run: c.remove}}
	} else if cluster != nil {
		if err := r.claim(ctx, dockerCluster, infrav1.ClusterFinalizer, map[string]string{infrav1.ClusterIDAnnotation: identity.NewID()}); err != nil {
			return ctrl.Result{}, ignoreConflict(err)
		}
	}
	return r.run(ctx, pass{object: dockerCluster, summary: clusterv1.ReadyCondition, steps: steps})
}

// clusterOf does not wait for the Cluster to adopt its DockerCluster, which stock Cluster API takes 2 s to do.
func (r *clusterReconciler) clusterOf(ctx context.Context, dockerCluster *infrav1.DockerCluster) (*clusterv1.Cluster, error) {
	if owner := ownerName(dockerCluster, "Cluster"); owner != "" {
		return optional[clusterv1.Cluster](ctx, r.client, dockerCluster.Namespace, owner)
	}
	var all clusterv1.ClusterList
	err := r.client.List(ctx, &all, client.InNamespace(dockerCluster.Namespace))
	for _, cluster := range all.Items {
		if ref := cluster.Spec.InfrastructureRef; ref.Kind == "DockerCluster" && ref.Name == dockerCluster.Name && !deleting(&cluster) {
			return &cluster, nil
		}
	}
	return nil, err
}

func (c *clusterPass) checkCluster(context.Context) error {
	if c.cluster == nil {
		return waiting("WaitingForCluster", "Waiting for a Cluster whose spec.infrastructureRef names this DockerCluster")
	}
	return c.checkRanges()
}

func (c *clusterPass) markProvisioned(context.Context) error {
	c.dockerCluster.Status.FailureDomains = c.dockerCluster.Spec.FailureDomains
	c.dockerCluster.Status.Initialization.Provisioned = true
	return nil
}

// remove does not wait for the machines, which remove their own containers, so any order works.
func (c *clusterPass) remove(ctx context.Context) error {
	if !c.jobs.stop(client.ObjectKeyFromObject(c.dockerCluster), "") {
		return waiting(clusterv1.DeletingReason, "Waiting for work under way to end")
	}
	if id := identityOf(c.dockerCluster); id.ID != "" {
		defer lock(c.helperLocks, client.ObjectKeyFromObject(c.dockerCluster).String())()
		for _, selector := range id.OwnSelectors() {
			if err := container.RemoveAll(ctx, c.Engine, selector); err != nil {
				return err
			}
		}
		if err := c.removeStorage(ctx); err != nil {
			return err
		}
		if err := c.leaveNetwork(ctx); err != nil {
			return err
		}
		if err := c.releaseNetworks(ctx, id.ID); err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(c.dockerCluster, infrav1.ClusterFinalizer)
	return waiting(clusterv1.DeletingReason, "The load balancer has been removed")
}

func (*provider) dockerClusterOfCluster(_ context.Context, cluster client.Object) []ctrl.Request {
	ref := cluster.(*clusterv1.Cluster).Spec.InfrastructureRef
	if ref.Kind != "DockerCluster" {
		return nil
	}
	return requestFor(client.ObjectKey{Namespace: cluster.GetNamespace(), Name: ref.Name})
}

func (p *provider) dockerClusterOfMachine(ctx context.Context, machine client.Object) []ctrl.Request {
	cluster, _ := optional[clusterv1.Cluster](ctx, p.client, machine.GetNamespace(), machine.(*clusterv1.Machine).Spec.ClusterName)
	if cluster == nil {
		return nil
	}
	return p.dockerClusterOfCluster(ctx, cluster)
}

func (r *clusterReconciler) dockerClustersUsingTemplate(ctx context.Context, configMap client.Object) []ctrl.Request {
	var list infrav1.DockerClusterList
	if err := r.client.List(ctx, &list, client.InNamespace(configMap.GetNamespace())); err != nil {
		return nil
	}
	var requests []ctrl.Request
	for _, dockerCluster := range list.Items {
		if ref := dockerCluster.Spec.LoadBalancer.CustomHAProxyConfigTemplateRef; ref != nil && ref.Name == configMap.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&dockerCluster)})
		}
	}
	return requests
}
