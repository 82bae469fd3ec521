package clusters

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
)

// settled is a working cluster with one worker, and handles on its objects.
type settled struct {
	cluster       *clusterv1.Cluster
	dockerCluster *infrav1.DockerCluster
	deployment    *clusterv1.MachineDeployment
	machine       *clusterv1.Machine
	dockerMachine *infrav1.DockerMachine
	all           *objects
}

func summarizeAfter(edit func(settled)) Cluster {
	holds := func(condition string) []metav1.Condition {
		return []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue}}
	}
	var all objects
	all.clusters.Items, all.dockerClusters.Items = make([]clusterv1.Cluster, 1), make([]infrav1.DockerCluster, 1)
	all.machines.Items, all.dockerMachines.Items = make([]clusterv1.Machine, 1), make([]infrav1.DockerMachine, 1)
	all.deployments.Items = make([]clusterv1.MachineDeployment, 1)
	s := settled{&all.clusters.Items[0], &all.dockerClusters.Items[0], &all.deployments.Items[0], &all.machines.Items[0], &all.dockerMachines.Items[0], &all}

	one := new(int32(1))
	s.deployment.Name = "workers"
	s.cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	s.dockerCluster.Spec.Network.Pods, s.dockerCluster.Status.Conditions = infrav1.PodNetworkBuiltIn, holds("Ready")
	s.deployment.Spec.Replicas, s.deployment.Status.Replicas, s.deployment.Status.UpToDateReplicas = one, one, one
	s.machine.Status.NodeRef.Name, s.machine.Status.Conditions = "node", holds("NodeReady")
	s.dockerMachine.Status.Conditions = holds("Ready")
	edit(s)
	return all.summarize()[0]
}

func fault(reason string) func(settled) {
	return func(s settled) {
		s.dockerMachine.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: reason}}
		s.dockerMachine.SetV1Beta1Conditions(clusterv1.Conditions{{Type: "Ready", Severity: clusterv1.ConditionSeverityWarning}})
	}
}

func inOldSet(s settled) {
	set := clusterv1.MachineSet{
		OwnerReferences: []metav1.OwnerReference{{Name: s.deployment.Name, Controller: new(true)}},
		Status:          clusterv1.MachineSetStatus{Replicas: new(int32(1))},
	}
	s.all.sets.Items, s.deployment.Annotations = []clusterv1.MachineSet{set}, map[string]string{clusterv1.RevisionAnnotation: "2"}
}

func TestWhenAClusterIsReadyOrHasFailed(t *testing.T) {
	for reason, test := range map[string]struct {
		edit func(settled)
		want string
	}{
		"all is there":                        {func(settled) {}, "ready"},
		"a machine has yet to be made":        {func(s settled) { s.deployment.Spec.Replicas = new(int32(2)) }, "WaitingForMachines"},
		"a machine has yet to be removed":     {func(s settled) { s.deployment.Spec.Replicas = new(int32(0)) }, "RollingOut"},
		"a machine is out of date":            {func(s settled) { s.deployment.Status.UpToDateReplicas = nil }, "RollingOut"},
		"its Machine has yet to say so":       {inOldSet, "RollingOut"},
		"OnDelete leaves that to the user":    {func(s settled) { inOldSet(s); s.deployment.Spec.Rollout.Strategy.Type = "OnDelete" }, "ready"},
		"a machine is being updated in place": {func(s settled) { s.machine.Annotations = map[string]string{clusterv1.UpdateInProgressAnnotation: ""} }, "WaitingForMachines"},
		"a pool has yet to grow": {func(s settled) {
			s.all.pools.Items = []clusterv1.MachinePool{{Spec: clusterv1.MachinePoolSpec{Replicas: new(int32(1))}}}
		}, "WaitingForMachines"},
		"an edit has yet to be seen":       {func(s settled) { s.deployment.Generation++ }, "Reconciling"},
		"a topology has yet to be applied": {func(s settled) { s.cluster.Spec.Topology.Version = "v1.34.3" }, "Reconciling"},
		"a Node is not Ready":              {func(s settled) { s.machine.Status.Conditions = nil }, "WaitingForMachines"},
		"with no CNI, a Node that has joined needs one": {func(s settled) {
			s.machine.Status.Conditions[0].Status, s.dockerCluster.Spec.Network.Pods = metav1.ConditionFalse, ""
		}, "WaitingForCNI"},
		"with no CNI, an unreachable Node is still waited for": {func(s settled) {
			s.machine.Status.Conditions[0].Status, s.dockerCluster.Spec.Network.Pods = metav1.ConditionUnknown, ""
		}, "WaitingForMachines"},
		"a failed bootstrap is final":        {fault("BootstrapFailed"), "failed MachineFailed"},
		"an error that is retried is not":    {fault("Retrying"), "WaitingForMachines"},
		"nor is one that an edit may cure":   {func(s settled) { fault("BootstrapFailed")(s); s.deployment.Generation++ }, "WaitingForMachines"},
		"a paused cluster would wait always": {func(s settled) { s.cluster.Spec.Paused = new(true) }, "failed Paused"},
	} {
		state := summarizeAfter(test.edit).State
		got := fmt.Sprint(map[bool]string{true: "ready"}[state.Ready], map[bool]string{true: "failed "}[state.Failed], state.Reason)
		NewWithT(t).Expect(got).To(Equal(test.want), reason)
	}
}

func TestClusterWithNoIDSelectsNoContainers(t *testing.T) {
	g := NewWithT(t)
	g.Expect(summarizeAfter(func(settled) {}).Selectors).To(BeEmpty())
	g.Expect(summarizeAfter(func(s settled) { s.dockerCluster.Annotations = map[string]string{infrav1.ClusterIDAnnotation: "id"} }).Selectors).
		To(ConsistOf(HaveKeyWithValue(identity.ClusterIDLabel, "id")))
}
