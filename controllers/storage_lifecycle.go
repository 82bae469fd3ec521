package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

// removeUnusedStorage removes a cluster's Docker volumes from an engine, unless a node is left there. The DockerCluster
// and each DockerMachine call it when they are deleted, so that it works in any order.
func removeUnusedStorage(ctx context.Context, engine container.Containers, id identity.Cluster) error {
	if nodes, err := engine.List(ctx, id.MachineSelector("")); len(nodes) > 0 || err != nil {
		return err
	}
	if err := engine.RemoveVolumes(ctx, id.Selector(identity.Storage)); err != nil {
		return fmt.Errorf("removing the cluster's volumes: %w", err)
	}
	return nil
}

func (c *clusterPass) removeStorage(ctx context.Context) error {
	id := identityOf(c.dockerCluster)
	for _, entry := range c.dockerCluster.Spec.Engines {
		engine, err := c.engineAt(ctx, c.dockerCluster.Namespace, entry.Engine)
		if err == nil {
			err = removeUnusedStorage(ctx, engine, id)
		}
		// A host that is gone, or whose Secret is, must not block the deletion.
		if _, lacksSecret := errors.AsType[*obstacle](err); lacksSecret || errors.Is(err, container.ErrUnreachable) {
			c.recorder.Eventf(c.dockerCluster, nil, corev1.EventTypeWarning, "VolumesNotRemoved", "Delete",
				`Cannot check %s for the cluster's volumes; run "capdock prune" there`, entry.Host)
		} else if err != nil {
			return err
		}
	}
	return removeUnusedStorage(ctx, c.Engine, id)
}

func (m *machinePass) removeStorageIfLast(ctx context.Context) error {
	id := identity.Cluster{ID: clusterID(m.dockerMachine), Namespace: m.dockerMachine.Namespace}
	volumes, err := m.engine.Volumes(ctx, id.Selector(identity.Storage))
	if len(volumes) == 0 {
		return err
	}
	id.DockerCluster = volumes[0].Labels[identity.DockerClusterLabel]
	// The cache may not show yet that the DockerCluster has been deleted.
	dockerCluster, err := optional[infrav1.DockerCluster](ctx, m.apiReader, id.Namespace, id.DockerCluster)
	if err != nil {
		return err
	}
	isClusterDeleting := m.cluster != nil && deleting(m.cluster)
	if dockerCluster != nil && clusterID(dockerCluster) == id.ID && !deleting(dockerCluster) && !isClusterDeleting {
		return nil
	}
	return removeUnusedStorage(ctx, m.engine, id)
}

// moveVolumesToCluster saves the persistent volumes of a node of format version 1 and then removes it. It returns nil
// only when the node has nothing left to save. The storageReconciler updates the PersistentVolumes afterwards.
func (m *machinePass) moveVolumesToCluster(ctx context.Context) error {
	if !m.hasOurLoadBalancer() || deleting(m.cluster) || deleting(m.dockerCluster) {
		return nil
	}
	// The node's /var outlives a container that was removed by "docker rm" or "docker system prune".
	volumes, err := m.engine.Volumes(ctx, m.selector())
	volumes = slices.DeleteFunc(volumes, func(volume container.Volume) bool { return storage.IsShared(volume.Labels) })
	if len(volumes) == 0 {
		return err
	}
	mover := storage.Mover{Engine: m.engine, ClusterVolume: storage.GetMount(identityOf(m.dockerCluster), m.cluster.Name)}
	switch {
	case m.container != nil:
		mover.Image = m.container.ImageID
	case m.machine != nil:
		mover.Image = m.image()
	default:
		return stalled("VolumesNotMoved", `Docker volume %s may hold persistent volumes, and neither a container nor a Machine names an image to move them with; copy what you need, then run "docker volume rm %[1]s"`,
			volumes[0].Name).retry(maxRetryDelay)
	}
	engine, existing, selector := m.engine, m.container, m.selector()
	progress := waiting("MovingVolumes", "Moving the node's persistent volumes to the cluster's Docker volume")
	return m.jobs.run(m.dockerMachine, drainJob, progress, func(ctx context.Context) error {
		// Pods that were not drained must stop writing first.
		if existing != nil {
			if err := engine.Stop(ctx, existing.ID, drainGrace); err != nil {
				return err
			}
		}
		if _, err := container.EnsureImage(ctx, engine, mover.Image); err != nil {
			return err
		}
		for _, volume := range volumes {
			mover.NodeVolume = volume.Name
			if err := mover.MoveToCluster(ctx); err != nil {
				return err
			}
		}
		return container.RemoveAll(ctx, engine, selector)
	})
}
