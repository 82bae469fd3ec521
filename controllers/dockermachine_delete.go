package controllers

import (
	"context"
	"errors"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/pkg/container"
)

const (
	drainJob = "drain"
	// drainGrace is how long an API server has to finish its requests and send its clients elsewhere.
	drainGrace = 5 * time.Second
	// fenceDelay lets the requests finish that were under way when the load balancer let go.
	fenceDelay = 400 * time.Millisecond
)

// remove needs only the DockerMachine itself, since its relatives may be gone already.
func (m *machinePass) remove(ctx context.Context) error {
	// A container that is still being created would be missed.
	if !m.jobs.stop(client.ObjectKeyFromObject(m.dockerMachine), drainJob) {
		return waiting(clusterv1.DeletingReason, "Waiting for work under way to end")
	}
	if clusterID(m.dockerMachine) != "" {
		if err := m.observeContainer(ctx); err != nil {
			return err
		}
		if m.needsDraining() {
			return m.jobs.run(m.dockerMachine, drainJob, errDraining, m.drain)
		}
		if err := m.moveVolumesToCluster(ctx); err != nil {
			return err
		}
		if err := container.RemoveAll(ctx, m.engine, m.selector()); err != nil {
			return err
		}
		if err := m.removeStorageIfLast(ctx); err != nil {
			return err
		}
		if err := m.releaseNetworks(ctx, clusterID(m.dockerMachine)); err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(m.dockerMachine, infrav1.MachineFinalizer)
	return waiting(clusterv1.DeletingReason, "The container has been removed")
}

func (m *machinePass) needsDraining() bool {
	return m.container != nil && m.container.State == container.Running && m.isBackend() &&
		!deleting(m.cluster) && !deleting(m.dockerCluster)
}

// leaveLoadBalancer starts with the Machine's deletion, since etcd loses the member well before the DockerMachine is deleted.
func (m *machinePass) leaveLoadBalancer(context.Context) error {
	if !deleting(m.machine) || m.status.Left || !m.needsDraining() {
		return nil
	}
	return m.jobs.run(m.dockerMachine, "leave", errDraining, func(ctx context.Context) error {
		if err := m.stopNewConnections(ctx); err != nil {
			return err
		}
		time.Sleep(fenceDelay)
		if err := m.fence(ctx); err != nil {
			return err
		}
		return m.node().RecordLeft(ctx)
	})
}

var errDraining = waiting("Draining", "Taking the API server out of the load balancer")

func (m *machinePass) leaveEtcd(ctx context.Context) error {
	status, err := m.node().Status(ctx)
	if err != nil || !status.Delivered {
		return err
	}
	return m.node().LeaveEtcd(ctx)
}

func (m *machinePass) drain(ctx context.Context) error {
	if err := m.stopNewConnections(ctx); err != nil {
		return err
	}
	// A KubeadmControlPlane finds a Machine's etcd member by its Node. If bootstrap failed after the member joined,
	// it would leave the member in place, and removing one of two members loses quorum.
	if m.dockerMachine.Spec.ProviderID == "" {
		if err := m.leaveEtcd(ctx); err != nil {
			return err
		}
	}
	return m.engine.Stop(ctx, m.container.ID, drainGrace)
}

// stopNewConnections does not let a load balancer that is down, or has a broken template, hold up a deletion.
func (m *machinePass) stopNewConnections(ctx context.Context) error {
	err := m.syncBackends(ctx, m.dockerCluster)
	if _, known := errors.AsType[*obstacle](err); known {
		return nil
	}
	return err
}
