package controllers

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=get

// siblingRetryDelay applies to a machine that waits for another to be deleted, which brings no event.
const siblingRetryDelay = 3 * time.Second

// checkNewMachine rejects a machine that cannot work, before its container is created.
func (m *machinePass) checkNewMachine(ctx context.Context) error {
	var list infrav1.DockerMachineList
	ofCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: m.cluster.Name}
	if err := m.client.List(ctx, &list, client.InNamespace(m.cluster.Namespace), ofCluster, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	// Room for the extra machines of a rollout.
	const limit = infrav1.MaxNodes + infrav1.MaxNodes/4
	if len(list.Items) > limit {
		return stalled("TooManyMachines", "The cluster has more than %d machines, and gets no more containers; lower its replicas to %d in all",
			limit, infrav1.MaxNodes).retry(maxRetryDelay)
	}
	// Of two machines that conflict, only the later one is rejected.
	earlier := slices.DeleteFunc(list.Items, func(other infrav1.DockerMachine) bool {
		order := cmp.Or(other.CreationTimestamp.Compare(m.dockerMachine.CreationTimestamp.Time), cmp.Compare(other.Name, m.dockerMachine.Name))
		return other.Name == m.dockerMachine.Name || (order > 0 && len(other.Status.Addresses) == 0)
	})
	if err := m.checkMounts(earlier); err != nil {
		return err
	}
	return m.checkPodCIDR(ctx, len(earlier)+1)
}

func (m *machinePass) checkMounts(others []infrav1.DockerMachine) error {
	for index, mount := range getExtraMounts(m.dockerMachine) {
		if mount.ReadOnly || !node.IsStateDirectory(mount.Target) {
			continue
		}
		for _, other := range others {
			isSameMount := func(candidate container.Mount) bool {
				return path.Clean(candidate.Source) == path.Clean(mount.Source) && candidate.Target == mount.Target
			}
			if infrav1.RecordedEngine(&other) == infrav1.RecordedEngine(m.dockerMachine) && slices.ContainsFunc(getExtraMounts(&other), isSameMount) {
				return stalled(infrav1.MountConflictReason,
					"spec.extraMounts[%d] mounts %q at %s, as DockerMachine %s does. That directory holds one node's state; remove the mount, or give each node its own hostPath",
					index, mount.Source, mount.Target, other.Name).retry(siblingRetryDelay)
			}
		}
	}
	return nil
}

// checkPodCIDR applies only to the built-in pod network, since another CNI may not use each Node's spec.podCIDR.
func (m *machinePass) checkPodCIDR(ctx context.Context, nodeCount int) error {
	cidrs, ref := getCIDRs(m.cluster), m.cluster.Spec.ControlPlaneRef
	if m.dockerCluster.Spec.Network.Pods != infrav1.PodNetworkBuiltIn || ref.Kind != "KubeadmControlPlane" {
		return nil
	}
	controlPlane, err := optional[controlplanev1.KubeadmControlPlane](ctx, m.apiReader, m.cluster.Namespace, ref.Name)
	if controlPlane == nil {
		return err
	}
	if err := cidrs.CheckNodeCount(nodeCount, network.GetControllerManagerArgs(controlPlane.Spec.KubeadmConfigSpec)); err != nil {
		return stalled(infrav1.PodCIDRExhaustedReason, "The Cluster's %v", err).retry(siblingRetryDelay)
	}
	return nil
}
