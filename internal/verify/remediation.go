package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/identity"
)

// remediate stops a machine that a health check covers, and dates its Node's condition back so as not to sit out the timeout.
func (t *trial) remediate(ctx context.Context) error {
	cluster, err := t.AwaitReady(ctx, t.key)
	var checks clusterv1.MachineHealthCheckList
	if err == nil {
		err = t.Management.List(ctx, &checks, client.InNamespace(t.key.Namespace))
	}
	if err != nil {
		return err
	}
	members := slices.IndexFunc(append(cluster.Machines, clusters.Machine{}), func(m clusters.Machine) bool { return m.Role != identity.ControlPlane })
	// Workers are listed last, and are the quicker to replace.
	for _, machine := range slices.Backward(cluster.Machines) {
		object := &clusterv1.Machine{}
		if err := t.Management.Get(ctx, client.ObjectKey{Namespace: t.key.Namespace, Name: machine.Name}, object); err != nil {
			return err
		}
		for _, check := range checks.Items {
			rules := check.Spec.Checks.UnhealthyNodeConditions
			if len(rules) > 0 && covers(&check, object) && (machine.Role != identity.ControlPlane || members >= 3) {
				silent := slices.IndexFunc(rules, func(rule clusterv1.UnhealthyNodeCondition) bool { return rule.Status == corev1.ConditionUnknown })
				return t.awaitReplacement(ctx, cluster, machine, &check, rules[max(0, silent)])
			}
		}
	}
	return skip("no health check on a Node's conditions covers a machine that can be spared")
}

// covers goes by the selector, since a check's status.targets can be 15 seconds behind its machines.
func covers(check *clusterv1.MachineHealthCheck, machine *clusterv1.Machine) bool {
	selector, err := metav1.LabelSelectorAsSelector(&check.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(machine.Labels)) && check.Spec.ClusterName == machine.Spec.ClusterName &&
		!annotations.HasSkipRemediation(machine) && !annotations.HasPaused(machine)
}

func (t *trial) awaitReplacement(ctx context.Context, cluster clusters.Cluster, machine clusters.Machine, check *clusterv1.MachineHealthCheck, rule clusterv1.UnhealthyNodeCondition) error {
	workload, err := t.Management.Workload(ctx, cluster)
	if err == nil {
		err = t.Engine.Stop(ctx, machine.Container, 0)
	}
	if err != nil {
		return err
	}
	since := time.Now().Add(-time.Duration(ptr.Deref(rule.TimeoutSeconds, 0))*time.Second - time.Minute).UTC().Format(time.RFC3339)
	status := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":%q,"lastTransitionTime":%q}]}}`, rule.Type, rule.Status, since)
	patched := false
	err = wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		// The API may be away for a moment if this was one of its members.
		if !patched {
			_, err := workload.CoreV1().Nodes().PatchStatus(ctx, machine.Node, status)
			patched = err == nil
		}
		if t.Management.Get(ctx, client.ObjectKeyFromObject(check), check) == nil && conditions.IsFalse(check, clusterv1.MachineHealthCheckRemediationAllowedCondition) {
			return false, fmt.Errorf("health check %s would not replace even one machine: %s", check.Name, conditions.GetMessage(check, clusterv1.MachineHealthCheckRemediationAllowedCondition))
		}
		return apierrors.IsNotFound(t.Management.Get(ctx, client.ObjectKey{Namespace: t.key.Namespace, Name: machine.Name}, &clusterv1.Machine{})), nil
	})
	if err != nil {
		return fmt.Errorf("machine %s was stopped, and not replaced: %w", machine.Name, err)
	}
	_, err = t.AwaitReady(ctx, t.key)
	return err
}
