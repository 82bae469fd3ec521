package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
)

// workloadReconciler does what needs the workload cluster's Nodes: a cloud provider's part
// in initializing them, and the built-in pod network.
type workloadReconciler struct {
	*provider
	waker      waker
	machines   waker
	controller controller.Controller
	// appliedRoutes maps a DockerCluster's key to its appliedScripts.
	appliedRoutes sync.Map
	policyCaches  policyCaches
}

// member is a Node with its container.
type member struct {
	node          *corev1.Node
	container     located
	dockerMachine *infrav1.DockerMachine
}

func (r *workloadReconciler) setup(mgr ctrl.Manager) (err error) {
	r.controller, err = r.workloadController(mgr, "workload", r.waker).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(r.dockerClusterOfMachine), specChanged).
		Build(r)
	return err
}

// Reconcile implements reconcile.Reconciler.
func (r *workloadReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster, dockerCluster, err := r.activeCluster(ctx, request.NamespacedName)
	if cluster == nil {
		r.appliedRoutes.Delete(request.NamespacedName)
		r.policyCaches.stop(request.NamespacedName)
		return ctrl.Result{}, err
	}

	var members []member
	initialize := func(ctx context.Context) (err error) {
		members, err = r.initializeNodes(ctx, cluster, dockerCluster)
		return err
	}
	if dockerCluster.Spec.Network.Pods != infrav1.PodNetworkBuiltIn || annotations.IsExternallyManaged(dockerCluster) {
		if err := initialize(ctx); !errors.Is(err, errNotConnected) {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, nil
	}
	return r.run(ctx, pass{object: dockerCluster, summary: infrav1.PodNetworkReadyCondition, steps: []step{
		{run: initialize},
		{run: func(ctx context.Context) error { return r.routePods(ctx, request.NamespacedName, cluster, members) }},
	}})
}

var errNotConnected = waiting("WaitingForAPIServer", "Waiting for the cluster's API server to answer")

func (r *workloadReconciler) initializeNodes(ctx context.Context, cluster *clusterv1.Cluster, dockerCluster *infrav1.DockerCluster) ([]member, error) {
	workload, err := r.connect(ctx, cluster, client.ObjectKeyFromObject(dockerCluster))
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		r.policyCaches.stop(client.ObjectKeyFromObject(dockerCluster))
		return nil, errNotConnected
	} else if err != nil {
		return nil, err
	}
	members, err := r.listMembers(ctx, workload, dockerCluster)
	errs, families := []error{err}, familiesOf(cluster)
	for _, m := range members {
		errs = append(errs,
			initializeNode(ctx, workload, m, families, dockerCluster.Spec.UntaintControlPlane), r.adoptProviderID(ctx, m))
	}
	return members, errors.Join(errs...)
}

// listMembers returns the Nodes that have a container and a DockerMachine.
func (p *provider) listMembers(ctx context.Context, workload client.Reader, dockerCluster *infrav1.DockerCluster) ([]member, error) {
	var nodes corev1.NodeList
	if err := workload.List(ctx, &nodes); err != nil {
		return nil, err
	}
	// With no id, as in an externally managed cluster, this matches any; the DockerMachine is checked below.
	containers, err := p.containersOf(ctx, dockerCluster, "")
	if err != nil {
		return nil, err
	}
	var members []member
	for _, m := range pair(nodes.Items, containers) {
		m.dockerMachine, err = optional[infrav1.DockerMachine](ctx, p.client, dockerCluster.Namespace, m.container.Labels[identity.MachineLabel])
		if err != nil {
			return nil, err
		}
		if m.dockerMachine != nil && clusterID(m.dockerMachine) == m.container.Labels[identity.ClusterIDLabel] {
			members = append(members, m)
		}
	}
	return members, nil
}

func (r *workloadReconciler) connect(ctx context.Context, cluster *clusterv1.Cluster, dockerCluster client.ObjectKey) (client.Client, error) {
	return r.watchWorkload(ctx, client.ObjectKeyFromObject(cluster), r.controller, dockerCluster,
		clustercache.WatcherOptions{Name: "capdock-nodes", Kind: &corev1.Node{}, Predicates: []predicate.Predicate{nodeSpecChanged}})
}

// pair matches by name or, since bootstrap data can choose another name, by address.
func pair(nodes []corev1.Node, containers []located) []member {
	index := map[string]located{}
	for _, c := range containers {
		index[c.Name] = c
		for _, address := range c.Addresses() {
			index[address.String()] = c
		}
	}
	var members []member
	for i := range nodes {
		keys := []string{nodes[i].Name}
		for _, address := range nodes[i].Status.Addresses {
			keys = append(keys, address.Address)
		}
		for _, key := range keys {
			if c, found := index[key]; found {
				members = append(members, member{node: &nodes[i], container: c})
				break
			}
		}
	}
	return members
}

// initializeNode stands in for a cloud controller manager. kubeadm nodes register with their provider id,
// and need more than their labels only if their kubelet has --cloud-provider=external.
func initializeNode(ctx context.Context, workload client.Client, m member, families []family, untaintControlPlane bool) error {
	isCloudTaint := func(taint corev1.Taint) bool { return taint.Key == "node.cloudprovider.kubernetes.io/uninitialized" }
	node, tainted := m.node, slices.ContainsFunc(m.node.Spec.Taints, isCloudTaint)

	for _, f := range families {
		address := corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: f.addressOf(m.container.Container).String()}
		if tainted && !slices.Contains(node.Status.Addresses, address) {
			before := node.DeepCopy()
			node.Status.Addresses = append(node.Status.Addresses, address)
			if err := workload.Status().Patch(ctx, node, client.MergeFrom(before)); err != nil {
				return err
			}
		}
	}
	before := node.DeepCopy()
	for nodeLabel, containerLabel := range map[string]string{
		corev1.LabelTopologyZone: identity.FailureDomainLabel, identity.StorageLabel: identity.StorageLabel,
	} {
		value := m.container.Labels[containerLabel]
		if value != "" && node.Labels[nodeLabel] == "" && len(validation.IsValidLabelValue(value)) == 0 {
			metav1.SetMetaDataLabel(&node.ObjectMeta, nodeLabel, value)
		}
	}
	node.Spec.ProviderID = cmp.Or(node.Spec.ProviderID, m.dockerMachine.Spec.ProviderID)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return isCloudTaint(taint) || (untaintControlPlane && taint.Key == "node-role.kubernetes.io/control-plane")
	})
	switch {
	case equality.Semantic.DeepEqual(before, node):
		return nil
	case len(node.Spec.Taints) == len(before.Spec.Taints):
		return workload.Patch(ctx, node, client.MergeFrom(before))
	}
	// The lock keeps a taint that someone else has just added.
	return workload.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// adoptProviderID gives way to a Node that has registered with an id of its own, which can never be changed.
func (r *workloadReconciler) adoptProviderID(ctx context.Context, m member) error {
	own, dockerMachine := m.node.Spec.ProviderID, m.dockerMachine
	// An older Node is that of a machine that had this address before.
	if own == "" || m.container.engine == nil || node.IsOurProviderID(own) || !node.IsOurProviderID(dockerMachine.Spec.ProviderID) || m.node.CreationTimestamp.Before(&dockerMachine.CreationTimestamp) {
		return nil
	}
	defer r.machines.wake(ctx, client.ObjectKeyFromObject(dockerMachine))
	return node.Node{Engine: m.container.engine, ID: m.container.ID}.RecordProviderID(ctx, own)
}
