package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/hints"
	"github.com/capdock/capdock/pkg/container"
)

// watchComponents has the machine reconciled when the node reports that a component has begun or ceased to crash.
func (m *machinePass) watchComponents(context.Context) error {
	n, status := m.node(), m.status
	// The operation never fails, and its progress is not a reason to wait.
	_ = m.jobs.run(m.dockerMachine, "monitor", waiting("Monitoring", "Watching the node"), func(ctx context.Context) error {
		if err := n.WaitForCrashChange(ctx, status); err != nil {
			// The next reconcile reports a stopped container or an unreachable engine.
			select {
			case <-time.After(hostRetryDelay):
			case <-ctx.Done():
			}
		}
		return nil
	})
	return nil
}

func (m *machinePass) checkComponents(ctx context.Context) error {
	// The components of a control plane node fail once its etcd member has been removed.
	if m.status.Crash == nil || deleting(m.machine) {
		return nil
	}
	return m.explainCrash(ctx)
}

func (m *machinePass) explainCrash(ctx context.Context) error {
	crash := m.status.Crash
	return stalled(infrav1.ComponentCrashingReason, "%s keeps failing.%s %s Its error:%s",
		crash.Component, hostAdvice(crash.Output), m.getRecoveryHint(ctx), m.showable(ctx, crash.Output))
}

// getRecoveryHint names the command that replaces the machine or, if it cannot be replaced, the cluster.
func (m *machinePass) getRecoveryHint(ctx context.Context) string {
	target := hints.Cluster{Namespace: m.cluster.Namespace, Name: m.cluster.Name, UseKubectl: m.Self == nil}
	if !m.isReplaceable(ctx) {
		return target.GetRecreateHint()
	}
	return target.GetReplaceHint(m.machine.Name)
}

// isReplaceable reports whether a new machine could join without this one. Once a control plane is initialized, that
// requires a quorum of etcd members, because Cluster API never initializes it again.
func (m *machinePass) isReplaceable(ctx context.Context) bool {
	if !isInitialized(m.cluster) || !m.hasOurLoadBalancer() {
		return true
	}
	machines, machinesErr := collections.GetFilteredMachinesForCluster(ctx, m.client, m.cluster,
		collections.ControlPlaneMachines(m.cluster.Name), collections.HasNode(), collections.ActiveMachines)
	members, err := m.membersOf(ctx, m.dockerCluster)
	if len(machines) == 0 || machinesErr != nil || err != nil {
		return !util.IsControlPlaneMachine(m.machine)
	}
	others := slices.DeleteFunc(members.serving, func(c container.Container) bool { return c.Labels.Matches(m.selector()) })
	return len(others) > len(machines)/2
}

func isInitialized(cluster client.Object) bool {
	return ptr.Deref(cluster.(*clusterv1.Cluster).Status.Initialization.ControlPlaneInitialized, false)
}

func isOutdated(machine client.Object) bool {
	return conditions.IsFalse(machine.(*clusterv1.Machine), clusterv1.MachineUpToDateCondition)
}

// replaceIfFailedAndOutdated deletes a control plane Machine that never worked, once its spec has been corrected.
// A KubeadmControlPlane starts no rollout until every Machine has a Node, so it would keep this one forever.
func (m *machinePass) replaceIfFailedAndOutdated(ctx context.Context) error {
	if m.checkRelatives() != nil || deleting(m.machine) || deleting(m.dockerMachine) || m.dockerMachine.Spec.ProviderID != "" {
		return nil
	}
	reason := conditions.GetReason(m.dockerMachine, clusterv1.ReadyCondition)
	hasFailed := infrav1.HasFault(m.dockerMachine) && reason != infrav1.RetryingReason && reason != "DockerUnreachable" && m.outage() == ""
	if !hasFailed || m.status.Succeeded || !util.IsControlPlaneMachine(m.machine) || !isOutdated(m.machine) || !m.isReplaceable(ctx) {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("Deleting a Machine that failed to provision and is out of date", "Machine", m.machine.Name, "reason", reason)
	if err := m.client.Delete(ctx, m.machine); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Machine %s: %w", m.machine.Name, err)
	}
	return nil
}
