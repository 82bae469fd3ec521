package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/component-helpers/storage/ephemeral"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

// canMount goes by the container too, because a new Node is labelled a moment after it has registered.
func (m member) canMount(volume *corev1.PersistentVolume) bool {
	return storagehelpers.CheckNodeAffinity(volume, m.node.Labels) == nil ||
		equality.Semantic.DeepEqual(storage.GetNodeAffinity(m.node, m.container.Labels), volume.Spec.NodeAffinity)
}

// acceptsWorkloads is true of a worker whatever its taints, which are temporary or tolerated by its pods.
func (m member) acceptsWorkloads() bool {
	return isSchedulable(m.node) || m.container.Labels[identity.RoleLabel] == identity.Worker
}

// checkVolumesAreReachable reports a bound volume whose pod has no node to run on.
func (s *storageScope) checkVolumesAreReachable(ctx context.Context) error {
	for _, volume := range s.volumes.Items {
		holders := slices.DeleteFunc(slices.Clone(s.members), func(m member) bool { return !m.canMount(&volume) })
		if volume.Status.Phase != corev1.VolumeBound || storage.GetVolumePath(&volume) == "" || slices.ContainsFunc(holders, member.acceptsWorkloads) {
			continue
		}
		// A pod may tolerate the taint of a control plane node.
		if len(holders) > 0 {
			if hasUnscheduledPod, err := s.isMountedOnNode(ctx, &volume, ""); err != nil {
				return err
			} else if !hasUnscheduledPod {
				continue
			}
		}
		claim := volume.Spec.ClaimRef
		if len(s.members) < getDesiredNodeCount(s.cluster) {
			return waiting("WaitingForNodes", "Waiting for a node that can mount PersistentVolume %s", volume.Name).retry(migrationPollInterval)
		}
		return stalled(infrav1.VolumeUnreachableReason,
			"No node that accepts pods can mount PersistentVolume %s of claim %s/%s. Its data is kept; add a worker on the engine, "+
				"and with the extraMounts, that it was created with, or delete the claim", volume.Name, claim.Namespace, claim.Name).retry(10 * time.Second)
	}
	return nil
}

// isMountedOnNode reports whether a pod on the named Node, or with "" a pod that is not scheduled, has the volume's claim.
func (s *storageScope) isMountedOnNode(ctx context.Context, volume *corev1.PersistentVolume, nodeName string) (bool, error) {
	claim := volume.Spec.ClaimRef
	if claim == nil {
		return false, nil
	}
	var pods corev1.PodList
	if err := s.uncached.List(ctx, &pods, client.InNamespace(claim.Namespace), client.MatchingFields{"spec.nodeName": nodeName}); err != nil {
		return false, err
	}
	for _, pod := range pods.Items {
		for _, mounted := range pod.Spec.Volumes {
			if (mounted.PersistentVolumeClaim != nil && mounted.PersistentVolumeClaim.ClaimName == claim.Name) ||
				(mounted.Ephemeral != nil && ephemeral.VolumeClaimName(&pod, &mounted) == claim.Name) {
				return true, nil
			}
		}
	}
	return false, nil
}

// findEnginesWithVolumes returns the hosts of the engines that hold a PersistentVolume. The provider's own is "".
func (m *machinePass) findEnginesWithVolumes(ctx context.Context) (map[string]bool, error) {
	if len(m.dockerCluster.Spec.Engines) == 0 {
		return nil, nil
	}
	workload, err := m.Workloads.GetClient(ctx, client.ObjectKeyFromObject(m.cluster))
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var volumes corev1.PersistentVolumeList
	if err := workload.List(ctx, &volumes); err != nil {
		return nil, err
	}
	hosts := map[string]bool{}
	for _, domain := range m.dockerCluster.Spec.FailureDomains {
		host := m.dockerCluster.Spec.EngineOf(domain.Name).Host
		spec := container.Spec{Labels: container.Labels{identity.EngineLabel: host}, Mounts: getExtraMounts(m.dockerMachine)}
		storage.Attach(&spec, storage.GetMount(identityOf(m.dockerCluster), m.cluster.Name))
		hosts[host] = slices.ContainsFunc(volumes.Items, func(volume corev1.PersistentVolume) bool {
			// A volume of format version 1 is on the engine of the Node that it names.
			hostname := storage.GetAffinityValue(&volume, corev1.LabelHostname)
			return storage.GetAffinityValue(&volume, identity.StorageLabel) == spec.Labels[identity.StorageLabel] ||
				(hostname != "" && storage.GetVolumePath(&volume) != "" && isNodeInZone(ctx, workload, hostname, domain.Name))
		}) || hosts[host]
	}
	return hosts, nil
}

func isNodeInZone(ctx context.Context, workload client.Reader, name, zone string) bool {
	node, _ := optional[corev1.Node](ctx, workload, "", name)
	return node != nil && node.Labels[corev1.LabelTopologyZone] == zone
}
