package controllers

import (
	"context"
	"errors"
	"reflect"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// reconcileInterval is the least time between two passes over one object. Cluster API's own is a
// second, which suits a fleet; here it would be most of the time that a cluster takes to come and go.
const reconcileInterval = 200 * time.Millisecond

// briskManager shortens that interval in each of Cluster API's controllers that is added to it.
//
// Cluster API can only raise the interval, or drop it by a feature gate that also drops the guard
// against stale caches and the pauses that reconcilers ask for. Those must stay, so this sets the one
// private field. A release of Cluster API without that field fails the tests and the plane's start.
type briskManager struct {
	ctrl.Manager
	// also, if set, is one more thing for the controller to watch.
	also source.Source
}

func (m briskManager) Add(runnable ctrlmanager.Runnable) error {
	added, isController := runnable.(controller.Controller)
	interval, found := privateField[time.Duration](runnable, "Do", "rateLimitInterval")
	if !isController || !found {
		return errors.New("this version of Cluster API keeps its reconcile interval elsewhere")
	}
	*interval = reconcileInterval
	if m.also != nil {
		if err := added.Watch(m.also); err != nil {
			return err
		}
	}
	return m.Manager.Add(runnable)
}

// controlPlaneVersions wakes MachineSets, which make no machine while the control plane has no
// version or several, and otherwise look again only after 15 s.
func controlPlaneVersions(mgr ctrl.Manager) source.Source {
	type controlPlane = *controlplanev1.KubeadmControlPlane
	machineSets := func(ctx context.Context, changed controlPlane) (requests []ctrl.Request) {
		var sets clusterv1.MachineSetList
		// After a failure, they are left to their own timer.
		_ = mgr.GetClient().List(ctx, &sets, client.InNamespace(changed.Namespace),
			client.MatchingLabels{clusterv1.ClusterNameLabel: changed.Labels[clusterv1.ClusterNameLabel]})
		for _, set := range sets.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&set)})
		}
		return requests
	}
	return source.Kind(mgr.GetCache(), &controlplanev1.KubeadmControlPlane{}, handler.TypedEnqueueRequestsFromMapFunc(machineSets),
		predicate.TypedFuncs[controlPlane]{UpdateFunc: func(e event.TypedUpdateEvent[controlPlane]) bool {
			return len(e.ObjectOld.Status.Versions) != len(e.ObjectNew.Status.Versions)
		}})
}

// privateField follows a path of field names, through pointers and interfaces.
func privateField[T any](root any, path ...string) (*T, bool) {
	value := reflect.ValueOf(root)
	for _, name := range path {
		for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
			value = value.Elem()
		}
		if value.Kind() != reflect.Struct {
			return nil, false
		}
		value = value.FieldByName(name)
	}
	if !value.CanAddr() || value.Type() != reflect.TypeFor[T]() {
		return nil, false
	}
	return (*T)(value.Addr().UnsafePointer()), true
}
