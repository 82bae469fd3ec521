package clusters

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/storage"
)

// workloadFixture is a working cluster of one node that booted 30 s ago.
type workloadFixture struct {
	cluster           Cluster
	health            node.Health
	node              *corev1.Node
	dnsPod, userPod   *corev1.Pod
	heartbeat, leader *coordinationv1.Lease
	kubeProxy         *appsv1.DaemonSet
	extraObjects      []runtime.Object
}

func (f *workloadFixture) CheckHealth(context.Context, string, string, []string) (node.Health, error) {
	return f.health, nil
}

var (
	bootTime   = time.Unix(1_000_000, 0)
	beforeBoot = metav1.NewTime(bootTime.Add(-time.Minute))
	afterBoot  = metav1.NewTime(bootTime.Add(20 * time.Second))
)

func newWorkloadFixture() *workloadFixture {
	newPod := func(namespace, name string) *corev1.Pod {
		return &corev1.Pod{
			Namespace: namespace, Name: name, Labels: map[string]string{"app": name}, CreationTimestamp: beforeBoot,
			Spec: corev1.PodSpec{NodeName: "node"},
			Status: corev1.PodStatus{
				Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: afterBoot}},
				ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: afterBoot}}}},
			},
		}
	}
	newLease := func(namespace, name string) *coordinationv1.Lease {
		return &coordinationv1.Lease{Namespace: namespace, Name: name, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("node_1234"), RenewTime: &metav1.MicroTime{Time: afterBoot.Time}, LeaseDurationSeconds: new(int32(15)),
		}}
	}
	return &workloadFixture{
		cluster: Cluster{Machines: []Machine{{Node: "node"}}, usesKubeadm: true, leaderComponents: []string{"kube-scheduler"}},
		health:  node.Health{BootTime: bootTime, CurrentTime: bootTime.Add(30 * time.Second)},
		node: &corev1.Node{Name: "node", CreationTimestamp: beforeBoot, Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}},
		dnsPod: newPod("kube-system", "dns"), userPod: newPod("default", "web"),
		heartbeat: newLease("kube-node-lease", "node"), leader: newLease("kube-system", "kube-scheduler"),
		kubeProxy: &appsv1.DaemonSet{Namespace: "kube-system", Name: "kube-proxy"},
	}
}

func TestWorkloadCheck(t *testing.T) {
	type fixture = *workloadFixture
	needsCNI := func(f fixture) { f.cluster.State = State{ActionRequired: true, Reason: WaitingForCNI} }
	addHostDaemonSet := func(f fixture, hostPath string) {
		f.extraObjects = append(f.extraObjects, &appsv1.DaemonSet{Name: "addon", Spec: appsv1.DaemonSetSpec{Template: corev1.PodTemplateSpec{
			Spec: corev1.PodSpec{HostNetwork: true, Volumes: []corev1.Volume{{HostPath: &corev1.HostPathVolumeSource{Path: hostPath}}}},
		}}})
	}
	makeStale := func(f fixture) { f.userPod.Status.ContainerStatuses[0].State.Running.StartedAt = beforeBoot }
	taint := func(f fixture) {
		f.node.Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
	}
	for name, test := range map[string]struct {
		edit     func(fixture)
		expected string
	}{
		"everything works":                    {func(fixture) {}, "ready"},
		"a Node is not Ready":                 {func(f fixture) { f.node.Status.Conditions = nil }, NodeNotReady},
		"Ready is from before the boot":       {func(f fixture) { f.heartbeat.Spec.RenewTime.Time = beforeBoot.Time }, NodeNotReady},
		"the pod network has failed":          {func(f fixture) { f.cluster.podNetworkProblem = "nft failed" }, WaitingForPodNetwork},
		"a DNS pod is not Ready":              {func(f fixture) { f.dnsPod.Status.Conditions = nil }, WaitingForDNS},
		"DNS does not answer":                 {func(f fixture) { f.health.FailedAddress = "10.96.0.10" }, WaitingForDNS},
		"a Service does not answer":           {func(f fixture) { f.health.FailedAddress = "10.96.0.1" }, WaitingForServices},
		"there is no kube-proxy":              {func(f fixture) { f.kubeProxy.Name, f.dnsPod.Status.Conditions = "other", nil }, "action " + WaitingForServiceProxy},
		"kube-proxy has been replaced":        {func(f fixture) { f.kubeProxy.Name = "other" }, "ready"},
		"the leader is from before the boot":  {func(f fixture) { f.leader.Spec.RenewTime.Time = beforeBoot.Time }, WaitingForLeader},
		"the leader's node is gone":           {func(f fixture) { f.leader.Spec.HolderIdentity = new("deleted_1234") }, WaitingForLeader},
		"a pod has not been restarted":        {makeStale, RestartingPods},
		"a pod is waited for only so long":    {func(f fixture) { makeStale(f); f.health.BootTime = bootTime.Add(-2 * time.Minute) }, "ready"},
		"a pod was not Ready before the boot": {func(f fixture) { f.userPod.Status.Conditions[0] = corev1.PodCondition{Type: corev1.PodReady} }, "ready"},
		"no class needs the provisioner":      {func(f fixture) { f.cluster.storageProblem = "not connected" }, "ready"},
		"a class needs the provisioner": {func(f fixture) {
			f.cluster.storageProblem, f.extraObjects = "not connected", []runtime.Object{&storagev1.StorageClass{Provisioner: storage.Provisioner}}
		}, WaitingForStorage},
		"a volume has no node":            {func(f fixture) { f.cluster.hasUnreachableVolume = true }, infrav1.VolumeUnreachableReason},
		"every Node is tainted":           {taint, "action " + NoSchedulableNode},
		"the taint is about to go":        {func(f fixture) { taint(f); f.cluster.untaintControlPlane = true }, NodeNotReady},
		"nothing installs a CNI":          {func(f fixture) { needsCNI(f); addHostDaemonSet(f, "/proc") }, "action " + WaitingForCNI},
		"a CNI is being installed":        {func(f fixture) { needsCNI(f); addHostDaemonSet(f, "/etc/cni/net.d") }, WaitingForCNI},
		"an add-on has yet to be applied": {func(f fixture) { needsCNI(f); f.cluster.pendingAddon = "calico" }, WaitingForCNI},
	} {
		f := newWorkloadFixture()
		test.edit(f)
		client := fake.NewSimpleClientset(append(f.extraObjects, f.node, f.dnsPod, f.userPod, f.heartbeat, f.leader, f.kubeProxy,
			&corev1.Service{Namespace: "default", Name: "kubernetes", Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.1"}},
			&corev1.Service{Namespace: "kube-system", Name: "kube-dns", Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.10", Selector: f.dnsPod.Labels}},
		)...)
		state, err := (&workloadCheck{cluster: f.cluster, client: client, nodes: map[string]healthChecker{"node": f}}).run(t.Context())
		actual := map[bool]string{true: "ready"}[state.Ready] + map[bool]string{true: "action "}[state.ActionRequired] + state.Reason
		NewWithT(t).Expect(actual, err).To(Equal(test.expected), name)
	}
}

func TestGetPendingAddon(t *testing.T) {
	getPending := func(resources ...addonsv1.ResourceBinding) string {
		return getPendingAddon(&addonsv1.ClusterResourceSetBinding{Spec: addonsv1.ClusterResourceSetBindingSpec{
			Bindings: []addonsv1.ResourceSetBinding{{ClusterResourceSetName: "cni", Resources: resources}},
		}})
	}
	applied := addonsv1.ResourceBinding{Applied: new(true)}
	NewWithT(t).Expect([]string{getPending(), getPending(applied, addonsv1.ResourceBinding{}), getPending(applied)}).To(Equal([]string{"cni", "cni", ""}))
}
