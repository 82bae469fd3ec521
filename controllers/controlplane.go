package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch

// controlPlaneReconciler saves a KubeadmControlPlane from sleeping past good news. That
// watches its Machines and nothing in the workload cluster, so a Machine is annotated for as long
// as it has not caught up. Once awake, it makes all its own checks.
type controlPlaneReconciler struct {
	*provider
	controller controller.Controller
}

// A KubeadmControlPlane looks this often at a member that is unhealthy, but only every ten minutes at one whose health it could not learn.
const recheckInterval = 20 * time.Second

var staticPods = labels.Set{"tier": "control-plane"}

// WorkloadCacheOptions keeps a workload cluster's pods, other than the control plane's, out of its cache.
func WorkloadCacheOptions() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&corev1.Pod{}: {Namespaces: map[string]cache.Config{metav1.NamespaceSystem: {}}, Label: staticPods.AsSelector()},
	}
}

func (r *controlPlaneReconciler) setup(mgr ctrl.Manager) (err error) {
	r.controller, err = ctrl.NewControllerManagedBy(mgr).
		Named("control-plane").
		For(&clusterv1.Cluster{}).
		WithOptions(r.controllerOptions()).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
			if machine := object.(*clusterv1.Machine); util.IsControlPlaneMachine(machine) {
				return requestFor(client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName})
			}
			return nil
		})).
		WatchesRawSource(r.Workloads.GetClusterSource("control-plane", func(_ context.Context, cluster client.Object) []ctrl.Request {
			return requestFor(client.ObjectKeyFromObject(cluster))
		})).
		Build(r)
	return err
}

// Reconcile implements reconcile.Reconciler.
func (r *controlPlaneReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	ours, err := r.get(ctx, request.NamespacedName, cluster)
	if !ours || deleting(cluster) || annotations.IsPaused(cluster, cluster) ||
		cluster.Spec.InfrastructureRef.Kind != "DockerCluster" || cluster.Spec.ControlPlaneRef.Kind != "KubeadmControlPlane" {
		return ctrl.Result{}, err
	}
	workload, err := r.connect(ctx, request.NamespacedName)
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	machines, err := collections.GetFilteredMachinesForCluster(ctx, r.client, cluster, collections.ControlPlaneMachines(cluster.Name))
	errs, result := []error{err}, ctrl.Result{}
	for _, machine := range machines {
		news, err := unseenNews(ctx, workload, cluster, machine)
		if err == nil {
			err = r.annotateToWake(ctx, machine, news)
		}
		if errs = append(errs, err); news != "" {
			result.RequeueAfter = recheckInterval
		}
	}
	if err := errors.Join(errs...); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

func (r *controlPlaneReconciler) connect(ctx context.Context, cluster client.ObjectKey) (client.Reader, error) {
	changed := predicate.Or[client.Object](predicate.LabelChangedPredicate{}, nodeSpecChanged)
	if _, err := r.watchWorkload(ctx, cluster, r.controller, cluster,
		clustercache.WatcherOptions{Name: "capdock-members", Kind: &corev1.Node{}, Predicates: []predicate.Predicate{changed}},
		clustercache.WatcherOptions{Name: "capdock-static-pods", Kind: &corev1.Pod{}},
	); err != nil {
		return nil, err
	}
	// The embedded plane's client would not read pods from the cache.
	return r.Workloads.GetReader(ctx, cluster)
}

// podConditions are where a KubeadmControlPlane records, on a Machine, what it saw of each static pod.
var podConditions = map[string]string{
	"etcd":                    controlplanev1.KubeadmControlPlaneMachineEtcdPodHealthyCondition,
	"kube-apiserver":          controlplanev1.KubeadmControlPlaneMachineAPIServerPodHealthyCondition,
	"kube-controller-manager": controlplanev1.KubeadmControlPlaneMachineControllerManagerPodHealthyCondition,
	"kube-scheduler":          controlplanev1.KubeadmControlPlaneMachineSchedulerPodHealthyCondition,
}

func unseenNews(ctx context.Context, workload client.Reader, cluster *clusterv1.Cluster, machine *clusterv1.Machine) (string, error) {
	if !isInitialized(cluster) {
		// kubeadm sets this label just after it has stored its configuration, which is what counts.
		var marked corev1.NodeList
		if err := workload.List(ctx, &marked, client.HasLabels{"node-role.kubernetes.io/control-plane"}); len(marked.Items) == 0 {
			return "", err
		}
		return "Initialized", nil
	}

	// It believes nothing of a Node's pods until this taint has gone, which is some seconds after they are Ready again.
	node, err := optional[corev1.Node](ctx, workload, "", machine.Status.NodeRef.Name)
	if node == nil || slices.ContainsFunc(node.Spec.Taints, isUnreachable) {
		return "", err
	}
	news := ""
	for component, condition := range podConditions {
		if !conditions.Has(machine, condition) || conditions.IsTrue(machine, condition) {
			continue
		}
		pod, err := optional[corev1.Pod](ctx, workload, metav1.NamespaceSystem, component+"-"+node.Name)
		if pod == nil || !slices.ContainsFunc(pod.Status.Conditions, isPodReady) {
			return "", err
		}
		news = "PodsReady"
	}
	if slices.ContainsFunc(machine.Status.Conditions, isUnknownHealth) {
		return "Unknown at " + time.Now().Truncate(recheckInterval).UTC().Format(time.TimeOnly), nil
	}
	return news, nil
}

func isUnreachable(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }

func isUnknownHealth(c metav1.Condition) bool {
	return c.Status == metav1.ConditionUnknown &&
		(c.Type == controlplanev1.KubeadmControlPlaneMachineEtcdMemberHealthyCondition || slices.Contains(slices.Collect(maps.Values(podConditions)), c.Type))
}

func isPodReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}
