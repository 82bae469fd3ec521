package clusters

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/identity"
)

// ReplaceMachine has Cluster API replace a machine. It returns an error, and changes nothing, if no new machine
// would be created or etcd would lose quorum.
func (c *Client) ReplaceMachine(ctx context.Context, cluster Cluster, target Machine) error {
	machine := &clusterv1.Machine{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: target.Name}, machine); err != nil {
		return fmt.Errorf("getting Machine %s: %w", target.Name, err)
	}
	owner := metav1.GetControllerOf(machine)
	if owner == nil || owner.Kind == "Cluster" {
		return fmt.Errorf("no control plane, MachineDeployment or MachinePool owns Machine %s, so none would replace it; "+
			"delete it with kubectl and apply it again", target.Name)
	}
	memberCount, otherReadyCount := 0, 0
	for _, m := range cluster.Machines {
		if m.Role == identity.ControlPlane && m.Node != "" {
			memberCount++
			if m.Name != target.Name && m.IsSettled() {
				otherReadyCount++
			}
		}
	}
	switch {
	case target.Role != identity.ControlPlane && memberCount == 0, !cluster.isInitialized, otherReadyCount > memberCount/2:
		return client.IgnoreNotFound(c.Delete(ctx, machine))
	case memberCount == 1 && target.Role == identity.ControlPlane && target.IsSettled() && owner.Kind == "KubeadmControlPlane":
		// A rollout adds the new member before it removes the only one. The time is by the management cluster's clock.
		after := machine.CreationTimestamp.Add(time.Second).UTC().Format(time.RFC3339)
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"rollout":{"after":%q}}}`, after))
		return c.Patch(ctx, &controlplanev1.KubeadmControlPlane{Namespace: cluster.Namespace, Name: owner.Name}, patch)
	}
	return fmt.Errorf(`machine %s is kept, because only %d other control plane nodes of %d are Ready; see "capdock status %s -n %s" for how to bring them back. %s`,
		target.Name, otherReadyCount, memberCount, cluster.Name, cluster.Namespace, cluster.getHints().GetRecreateHint())
}
