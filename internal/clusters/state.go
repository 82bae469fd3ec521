package clusters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	v1beta1conditions "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/hints"
)

func waiting(reason, format string, args ...any) State {
	return State{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// state gives the first reason, from the Cluster downwards, that it is not all there.
func (f *family) state(machines []Machine) State {
	cluster := f.cluster
	topology := conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition)
	switch {
	case infrav1.IsStopped(cluster):
		return State{Failed: true, Reason: Stopped, Message: "Start it with " + hints.Cluster{Namespace: cluster.Namespace, Name: cluster.Name}.FormatCommand("start")}
	case ptr.Deref(cluster.Spec.Paused, false):
		return State{Failed: true, Reason: clusterv1.PausedReason, Message: "The Cluster's spec.paused is true; set it to false first"}
	case !cluster.DeletionTimestamp.IsZero():
		return waiting(clusterv1.DeletingReason, "Deleting; machines left: %d", len(machines))
	case cluster.Spec.Topology.IsDefined() && (topology == nil || topology.ObservedGeneration != cluster.Generation):
		return waiting("Reconciling", "Waiting for the ClusterClass to be applied")
	case topology != nil && topology.Reason == clusterv1.ClusterTopologyReconciledFailedReason:
		return waiting(topology.Reason, "%s", oneLine(topology.Message))
	case f.dockerCluster == nil && topology != nil:
		return waiting("Reconciling", "%s", cmp.Or(topology.Message, "Waiting for the DockerCluster"))
	case f.dockerCluster == nil:
		return State{Failed: true, Reason: "NoDockerCluster", Message: "The Cluster's spec.infrastructureRef must name a DockerCluster that exists"}
	}
	if state := providerState(f.dockerCluster); !state.Ready && !annotations.IsExternallyManaged(f.dockerCluster) {
		return state
	}

	if ready := conditions.Get(f.dockerCluster, clusterv1.ReadyCondition); ready != nil && ready.ObservedGeneration < f.dockerCluster.Generation && !annotations.IsExternallyManaged(f.dockerCluster) {
		return waiting("Reconciling", "Waiting for %s to be reconciled", f.dockerCluster.Name)
	}

	for _, pool := range f.dockerPools {
		if state := providerState(pool); state.Failed {
			return state
		}
	}

	var desired int32
	var unobserved string
	for _, g := range f.groups {
		if g.observed != g.object.GetGeneration() {
			unobserved = g.object.GetName()
		}
		desired += ptr.Deref(g.desired, 0)
	}
	ready, cause := 0, ""
	for _, machine := range machines {
		// An edit that has yet to be seen may be about to replace it.
		if machine.Failed && (unobserved == "" || !f.wasInitialized()) {
			return State{Failed: true, Reason: MachineFailed, Message: machine.Name + ": " + machine.Message}
		}
		if machine.IsSettled() {
			ready++
		} else if cause == "" {
			cause = fmt.Sprintf("; %s: %s", machine.Name, cmp.Or(machine.Message, machine.Reason))
		}
	}
	if want := max(int(desired), len(machines), 1); ready < want {
		return waiting(WaitingForMachines, "%d of %d machines are ready%s", ready, want, cmp.Or(cause, f.describeScaling()))
	}
	if unobserved != "" {
		return waiting("Reconciling", "Waiting for %s to be reconciled", unobserved)
	}
	for _, g := range f.groups {
		if want := ptr.Deref(g.desired, 0); ptr.Deref(g.replicas, 0) != want || ptr.Deref(g.upToDate, 0) != want {
			return waiting("RollingOut", "%s has %d machines, %d up to date, and wants %d", g.object.GetName(), ptr.Deref(g.replicas, 0), ptr.Deref(g.upToDate, 0), want)
		}
	}
	for _, pool := range f.dockerPools {
		if state := providerState(pool); !state.Ready || pool.Status.ObservedGeneration != pool.Generation {
			return waiting("RollingOut", "%s: %s", pool.Name, cmp.Or(state.Message, "Waiting for it to be reconciled"))
		}
	}
	if topology != nil && topology.Status != metav1.ConditionTrue {
		return waiting(topology.Reason, "%s", oneLine(topology.Message))
	}
	if slices.ContainsFunc(machines, func(m Machine) bool { return m.Reason == WaitingForCNI }) {
		return State{ActionRequired: true, Reason: WaitingForCNI, Message: "Its nodes will be Ready once you install a CNI."}
	}
	return State{Ready: true}
}

// describeScaling returns Cluster API's explanation of machines that do not exist yet, if it has one.
func (f *family) describeScaling() string {
	if message := conditions.GetMessage(f.cluster, clusterv1.ClusterScalingUpCondition); message != "" {
		return "; " + oneLine(message)
	}
	return ""
}

// A control plane that has never worked does not report having seen its spec.
func (f *family) wasInitialized() bool {
	return ptr.Deref(f.cluster.Status.Initialization.ControlPlaneInitialized, false)
}

// isBehind is true of a machine whose conditions are from before the last edit to its DockerCluster.
func (f *family) isBehind(machine *clusterv1.Machine, dockerMachine *infrav1.DockerMachine) bool {
	if dockerMachine == nil || f.dockerCluster == nil || !machine.DeletionTimestamp.IsZero() || conditions.IsTrue(dockerMachine, clusterv1.PausedCondition) {
		return false
	}
	seen := dockerMachine.Status.ClusterGeneration
	return seen != 0 && seen < f.dockerCluster.Generation
}

func machineState(machine *clusterv1.Machine, dockerMachine *infrav1.DockerMachine, needsCNI bool) State {
	if !machine.DeletionTimestamp.IsZero() {
		return waiting(clusterv1.DeletingReason, "%s", oneLine(conditions.GetMessage(machine, clusterv1.MachineDeletingCondition)))
	}
	if dockerMachine == nil {
		return waiting("WaitingForDockerMachine", "Waiting for DockerMachine %s", machine.Spec.InfrastructureRef.Name)
	}
	switch state := providerState(dockerMachine); {
	case !state.Ready:
		// The command pulls images only into its own engine.
		state.Failed = state.Failed || (infrav1.RecordedEngine(dockerMachine).Host != "" && conditions.GetReason(dockerMachine, infrav1.ContainerProvisionedCondition) == "ImageUnavailable")
		// A worker that is out of date is about to be replaced. A control plane does not roll out past a failed machine.
		isOutdated := conditions.IsFalse(machine, clusterv1.MachineUpToDateCondition) && !util.IsControlPlaneMachine(machine)
		state.Failed = state.Failed && (updating(machine) || !isOutdated)
		return state
	case updating(machine):
		return waiting("Updating", "Updating the node in place")
	case !machine.Status.NodeRef.IsDefined():
		return waiting("WaitingForNode", "Waiting for the Node to register")
	case conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition):
		return State{Ready: true}
	case needsCNI && conditions.IsFalse(machine, clusterv1.MachineNodeReadyCondition):
		return State{ActionRequired: true, Reason: WaitingForCNI}
	default:
		return waiting(NodeNotReady, "The Node is not Ready. %s", strings.TrimPrefix(oneLine(conditions.GetMessage(machine, clusterv1.MachineNodeReadyCondition)), "Node.Ready: "))
	}
}

func updating(machine *clusterv1.Machine) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, clusterv1.UpdateInProgressAnnotation)
}

// These reasons are warnings that may pass without the user: the command pulls missing images itself.
var passingReasons = []string{infrav1.RetryingReason, "ImageUnavailable"}

func providerState(object interface {
	conditions.Getter
	v1beta1conditions.Getter
},
) State {
	ready := conditions.Get(object, clusterv1.ReadyCondition)
	switch {
	case ready == nil || ready.Reason == "WaitingForMachine" || ready.Reason == "WaitingForCluster":
		// It was found through its owner, so that owner is about to adopt it.
		return waiting("Reconciling", "Waiting for Cluster API")
	case ready.Status == metav1.ConditionTrue:
		return State{Ready: true}
	}
	current := ready.ObservedGeneration == object.GetGeneration()
	return State{Failed: infrav1.HasFault(object) && current && !slices.Contains(passingReasons, ready.Reason), Reason: ready.Reason, Message: ready.Message}
}

func oneLine(message string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(message, "* ", "")), " ")
}
