package clusters

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/storage"
)

// healthChecker is the part of node.Node that a workloadCheck uses.
type healthChecker interface {
	CheckHealth(ctx context.Context, serviceAddress, dnsName string, dnsServers []string) (node.Health, error)
}

// workloadCheck examines a cluster whose machines are all provisioned.
type workloadCheck struct {
	cluster Cluster
	client  kubernetes.Interface
	// nodes and health are keyed by the names of Nodes.
	nodes  map[string]healthChecker
	health map[string]node.Health

	nodeList *corev1.NodeList
}

var readyState = State{Ready: true}

// run returns the state of the first check that is not Ready.
func (w *workloadCheck) run(ctx context.Context) (State, error) {
	for _, check := range []func(context.Context) (State, error){
		w.checkNodes, w.checkServices, w.checkHeartbeats, w.checkLeaders, w.checkRestartedPods, w.checkStorage, w.checkScheduling,
	} {
		if state, err := check(ctx); err != nil || !state.Ready {
			return state, err
		}
	}
	return readyState, nil
}

func (w *workloadCheck) checkNodes(ctx context.Context) (_ State, err error) {
	if w.cluster.Reason == WaitingForCNI {
		return w.waitIfInstalling(ctx, w.cluster.State, isCNI)
	}
	if message := w.cluster.podNetworkProblem; message != "" {
		return waiting(WaitingForPodNetwork, "%s", message), nil
	}
	if w.nodeList, err = w.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{}); err != nil {
		return State{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(w.nodes)) {
		if !slices.ContainsFunc(w.nodeList.Items, func(n corev1.Node) bool { return n.Name == name && util.IsNodeReady(&n) }) {
			return waiting(NodeNotReady, "Node %s is not Ready", name), nil
		}
	}
	return readyState, nil
}

func (w *workloadCheck) checkServices(ctx context.Context) (State, error) {
	state, err := w.checkServiceTraffic(ctx)
	if err != nil || state.Ready || !w.cluster.usesKubeadm {
		return state, err
	}
	if _, err := w.client.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return state, err
	}
	return w.waitIfInstalling(ctx, State{
		ActionRequired: true, Reason: WaitingForServiceProxy,
		Message: "Services and DNS will work once you install kube-proxy or a CNI that replaces it.",
	}, isServiceProxy)
}

func (w *workloadCheck) checkServiceTraffic(ctx context.Context) (State, error) {
	serversByNode, state, err := w.getDNSServers(ctx)
	if err != nil || !state.Ready {
		return state, err
	}
	service, err := w.client.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return State{}, err
	}
	var group errgroup.Group
	var mutex sync.Mutex
	group.SetLimit(16)
	w.health = map[string]node.Health{}
	for name, n := range w.nodes {
		group.Go(func() error {
			health, err := n.CheckHealth(ctx, service.Spec.ClusterIP, "kubernetes.default.svc."+w.cluster.ServiceDomain+".", serversByNode[name])
			if err != nil {
				return fmt.Errorf("checking node %s: %w", name, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			w.health[name] = health
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return State{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(w.health)) {
		switch address := w.health[name].FailedAddress; address {
		case "":
		case service.Spec.ClusterIP:
			return waiting(WaitingForServices, "Node %s cannot reach the Service address %s; see its kube-proxy pod", name, address), nil
		default:
			return waiting(WaitingForDNS, "DNS at %s does not answer node %s; see the CoreDNS pods in kube-system", address, name), nil
		}
	}
	return readyState, nil
}

// getDNSServers returns the addresses that each node must get an answer from. A cluster without DNS has none.
func (w *workloadCheck) getDNSServers(ctx context.Context) (map[string][]string, State, error) {
	service, err := w.client.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, readyState, nil
	} else if err != nil {
		return nil, State{}, err
	}
	pods, err := w.client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if err != nil {
		return nil, State{}, err
	}
	servers := map[string][]string{}
	for _, pod := range pods.Items {
		if w.nodes[pod.Spec.NodeName] == nil || !isActive(&pod) {
			continue
		}
		if getReadyCondition(&pod).Status != corev1.ConditionTrue {
			return nil, waiting(WaitingForDNS, "DNS pod %s", describePod(&pod)), nil
		}
		servers[pod.Spec.NodeName] = append(servers[pod.Spec.NodeName], pod.Status.PodIP)
	}
	if len(servers) == 0 {
		return nil, waiting(WaitingForDNS, "No DNS pod is scheduled; see the CoreDNS Deployment in kube-system"), nil
	}
	// A NetworkPolicy may admit every pod and still no other node. It cannot keep a node from its own pods.
	policies, err := w.client.NetworkingV1().NetworkPolicies(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil && len(policies.Items) == 0 {
		for name := range w.nodes {
			servers[name] = append(servers[name], service.Spec.ClusterIP)
		}
	}
	return servers, readyState, err
}

func isRenewedSince(lease *coordinationv1.Lease, since time.Time) bool {
	return lease.Spec.RenewTime != nil && !lease.Spec.RenewTime.Time.Before(since)
}

// checkHeartbeats finds a Node whose Ready condition is from before its container was restarted.
func (w *workloadCheck) checkHeartbeats(ctx context.Context) (State, error) {
	leases, err := w.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	for _, lease := range leases.Items {
		if health, found := w.health[lease.Name]; found && !isRenewedSince(&lease, health.BootTime) {
			return waiting(NodeNotReady, "The kubelet of node %s has not reported since the node started", lease.Name), nil
		}
	}
	return readyState, nil
}

// checkLeaders waits for the election that follows a restart or the removal of a control plane node. No pod is
// scheduled and no claim is bound until then.
func (w *workloadCheck) checkLeaders(ctx context.Context) (State, error) {
	for _, component := range w.cluster.leaderComponents {
		lease, err := w.client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, component, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return State{}, err
		}
		hostname, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		index := slices.IndexFunc(w.cluster.Machines, func(m Machine) bool { return m.Container == hostname || m.Node == hostname })
		if index >= 0 {
			health := w.health[w.cluster.Machines[index].Node]
			duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
			if isRenewedSince(lease, health.BootTime) && isRenewedSince(lease, health.CurrentTime.Add(-duration)) {
				continue
			}
		}
		return waiting(WaitingForLeader, "Waiting for %s to elect a leader", component), nil
	}
	return readyState, nil
}

const (
	// podRestartTimeout is how long after a node's boot its pods count towards Ready. One that is still not Ready
	// then has a fault of its own.
	podRestartTimeout = 90 * time.Second
	// endpointDelay is how long kube-proxy and haproxy take to send traffic to a pod that has become Ready.
	endpointDelay = 2 * time.Second
)

// checkRestartedPods waits for the pods that were Ready before their node was restarted to be Ready again.
func (w *workloadCheck) checkRestartedPods(ctx context.Context) (State, error) {
	isBooting := func(health node.Health) bool { return health.CurrentTime.Sub(health.BootTime) < podRestartTimeout }
	if !slices.ContainsFunc(w.nodeList.Items, func(n corev1.Node) bool {
		health, found := w.health[n.Name]
		return found && isBooting(health) && n.CreationTimestamp.Time.Before(health.BootTime)
	}) {
		return readyState, nil
	}
	pods, err := w.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	for _, pod := range pods.Items {
		health, ready := w.health[pod.Spec.NodeName], getReadyCondition(&pod)
		wasNotReady := ready.Status != corev1.ConditionTrue && ready.LastTransitionTime.Time.Before(health.BootTime)
		if !isBooting(health) || !isActive(&pod) || !pod.CreationTimestamp.Time.Before(health.BootTime) || wasNotReady {
			continue
		}
		isStale := slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
			return status.State.Running == nil || status.State.Running.StartedAt.Time.Before(health.BootTime)
		})
		if isStale || ready.Status != corev1.ConditionTrue || health.CurrentTime.Sub(ready.LastTransitionTime.Time) < endpointDelay {
			return waiting(RestartingPods, "Waiting for pods to restart, such as %s/%s", pod.Namespace, pod.Name), nil
		}
	}
	return readyState, nil
}

func (w *workloadCheck) checkStorage(ctx context.Context) (State, error) {
	if w.cluster.hasUnreachableVolume {
		return State{Failed: true, Reason: infrav1.VolumeUnreachableReason, Message: w.cluster.storageProblem}, nil
	}
	if w.cluster.storageProblem == "" {
		return readyState, nil
	}
	classes, err := w.client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil || !slices.ContainsFunc(classes.Items, func(class storagev1.StorageClass) bool { return class.Provisioner == storage.Provisioner }) {
		return readyState, err
	}
	return waiting(WaitingForStorage, "Claims cannot be bound: %s", w.cluster.storageProblem), nil
}

// checkScheduling requires one Node that accepts a pod with no tolerations.
func (w *workloadCheck) checkScheduling(context.Context) (State, error) {
	temporaryTaints := []string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable, clusterv1.NodeUninitializedTaint.Key,
		"node.cloudprovider.kubernetes.io/uninitialized",
	}
	if w.cluster.untaintControlPlane {
		temporaryTaints = append(temporaryTaints, "node-role.kubernetes.io/control-plane")
	}
	var state State
	taintKeys := sets.New[string]()
	for _, n := range w.nodeList.Items {
		taints := slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectPreferNoSchedule })
		if len(taints) == 0 {
			return readyState, nil
		}
		taintKeys.Insert(taints[0].Key)
		if !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !slices.Contains(temporaryTaints, taint.Key) }) {
			state = waiting(NodeNotReady, "Node %s still has the taint %s", n.Name, taints[0].Key)
		}
	}
	return cmp.Or(state, State{ActionRequired: true, Reason: NoSchedulableNode, Message: fmt.Sprintf(
		"Every node is tainted (%s), so only pods with a toleration can run. Add or uncordon a worker, or set the DockerCluster's spec.untaintControlPlane.",
		strings.Join(sets.List(taintKeys), ", "))}), nil
}

func isActive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

func getReadyCondition(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func describePod(pod *corev1.Pod) string {
	description := pod.Namespace + "/" + pod.Name + " is not Ready"
	for _, status := range pod.Status.ContainerStatuses {
		if state := status.State.Waiting; state != nil && state.Message != "" {
			return fmt.Sprintf("%s (%s: %s)", description, state.Reason, state.Message)
		}
	}
	return description
}
