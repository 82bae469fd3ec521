package controllers

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

// In format version 1, kind's local-path provisioner kept each volume in one node, with an affinity to its host name.
// Such a volume stays in use where it is until that node is deleted.

// migrationPollInterval applies while a node with such volumes is drained, because Pods are not watched.
const migrationPollInterval = 2 * time.Second

func (s *storageScope) migrateVolumes(ctx context.Context) (needsRequeue bool, err error) {
	if err := finishReplacement(ctx, s.uncached); err != nil {
		return false, err
	}
	errs := []error{s.migrateDefaultClass(ctx)}
	for _, volume := range s.volumes.Items {
		hostname := storage.GetAffinityValue(&volume, corev1.LabelHostname)
		if hostname == "" || storage.GetVolumePath(&volume) == "" || deleting(&volume) {
			continue
		}
		isPending, err := s.migrateVolume(ctx, &volume, hostname)
		if needsRequeue = needsRequeue || isPending; err != nil {
			errs = append(errs, fmt.Errorf("migrating PersistentVolume %s: %w", volume.Name, err))
		}
	}
	return needsRequeue, errors.Join(errs...)
}

func (s *storageScope) migrateDefaultClass(ctx context.Context) error {
	index := slices.IndexFunc(s.classes.Items, func(class storagev1.StorageClass) bool {
		return class.Name == storage.DefaultClassName && class.Provisioner == storage.LocalPathProvisioner && len(class.Parameters) == 0
	})
	// In a cluster with only new nodes, the user has installed that provisioner deliberately.
	if index < 0 || s.findRunningMember(func(m member) bool { return !storage.IsShared(m.container.Labels) }) == nil {
		return nil
	}
	class := &s.classes.Items[index]
	class.Provisioner = storage.Provisioner
	ctrl.LoggerFrom(ctx).Info("Replacing the provisioner of the default StorageClass", "StorageClass", class.Name)
	return replaceObject(ctx, s.uncached, class)
}

// migrateVolume gives a volume a new affinity once its node is gone, or is being deleted and no longer uses it.
// The second case lets the pod run elsewhere during the drain, which a PodDisruptionBudget may be waiting for.
func (s *storageScope) migrateVolume(ctx context.Context, volume *corev1.PersistentVolume, hostname string) (isPending bool, err error) {
	var candidates []member
	activeCount := 0
	for _, m := range s.members {
		_, isDeleting, err := s.machineOf(ctx, m.container.Container)
		if !isDeleting {
			activeCount++
		}
		switch {
		case err != nil:
			return false, err
		case m.node.Labels[corev1.LabelHostname] != hostname:
			if !isDeleting && m.container.State == container.Running {
				candidates = append(candidates, m)
			}
		case !isDeleting || m.container.engine == nil:
			return false, nil
		default:
			// Until the Node is cordoned, a pod may still be scheduled there.
			if inUse, err := s.isMountedOnNode(ctx, volume, m.node.Name); inUse || !m.node.Spec.Unschedulable || err != nil {
				return true, err
			}
			if err := s.moveVolumeToCluster(ctx, volume, m); err != nil {
				return false, err
			}
		}
	}
	expectsNodes := activeCount < getDesiredNodeCount(s.cluster)
	candidates = orderDestinations(candidates, expectsNodes)
	volumePath := storage.GetVolumePath(volume)
	for _, m := range candidates {
		if !storage.IsShared(m.container.Labels) {
			if err := s.newMover(m).MoveToNode(context.WithoutCancel(ctx), path.Base(volumePath)); err != nil {
				return false, err
			}
		}
		if found, err := m.exec(ctx, "sh", "-c", `[ ! -d "$0" ] || echo found`, volumePath); err != nil {
			return false, err
		} else if found == "" {
			continue
		}
		volume.Spec.NodeAffinity = storage.GetNodeAffinity(m.node, m.container.Labels)
		volume.Annotations[storagehelpers.AnnDynamicallyProvisioned] = storage.Provisioner
		controllerutil.AddFinalizer(volume, storage.Finalizer)
		ctrl.LoggerFrom(ctx).Info("Replacing the node affinity of a PersistentVolume", "PersistentVolume", volume.Name, "Node", m.node.Name)
		return true, replaceObject(ctx, s.uncached, volume)
	}
	return expectsNodes, nil
}

func getDesiredNodeCount(cluster *clusterv1.Cluster) int {
	controlPlane := ptr.Deref(cluster.Status.ControlPlane, clusterv1.ClusterControlPlaneStatus{})
	workers := ptr.Deref(cluster.Status.Workers, clusterv1.WorkersStatus{})
	return int(ptr.Deref(controlPlane.DesiredReplicas, 0) + ptr.Deref(workers.DesiredReplicas, 0))
}

// orderDestinations returns the nodes that a volume may be assigned to, the best first. A node of format version 1
// ties the pod to itself again, which its constraints may not allow, so it is used only if no new node is expected.
func orderDestinations(nodes []member, expectsNodes bool) []member {
	var shared, local, sharedWithoutPods []member
	for _, m := range nodes {
		switch isShared := storage.IsShared(m.container.Labels); {
		case isShared && m.acceptsWorkloads():
			shared = append(shared, m)
		case isShared:
			sharedWithoutPods = append(sharedWithoutPods, m)
		case isSchedulable(m.node):
			local = append(local, m)
		}
	}
	if expectsNodes {
		return shared
	}
	return slices.Concat(shared, local, sharedWithoutPods)
}

func (s *storageScope) moveVolumeToCluster(ctx context.Context, volume *corev1.PersistentVolume, source member) error {
	if storage.IsShared(source.container.Labels) {
		return nil
	}
	return s.newMover(source).MoveToCluster(context.WithoutCancel(ctx), path.Base(storage.GetVolumePath(volume)))
}

// newMover's callers do not pass on the reconcile's timeout, within which a large volume might never be copied.
func (s *storageScope) newMover(m member) storage.Mover {
	return storage.Mover{
		Engine: m.container.engine, Image: m.container.ImageID, NodeVolume: m.container.Mounts["/var"],
		ClusterVolume: storage.GetMount(identityOf(s.dockerCluster), s.cluster.Name),
	}
}
