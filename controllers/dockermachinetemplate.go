package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// machineTemplateReconciler says what a template's nodes will have, for scaling from zero.
type machineTemplateReconciler struct{ *provider }

func (r *machineTemplateReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&infrav1.DockerMachineTemplate{}).WithOptions(r.controllerOptions()).Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *machineTemplateReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	template := &infrav1.DockerMachineTemplate{}
	if ours, err := r.get(ctx, request.NamespacedName, template); !ours || annotations.HasPaused(template) {
		return ctrl.Result{}, err
	}
	host, err := r.Engine.Host(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	before, allowed := template.DeepCopy(), host.Allows(limitsOf(template.Spec.Template.Spec.Resources))
	template.Status = infrav1.DockerMachineTemplateStatus{
		Capacity: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(allowed.MilliCPUs, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(allowed.MemoryBytes, resource.BinarySI),
		},
		NodeInfo: infrav1.NodeInfo{Architecture: host.Architecture, OperatingSystem: host.OS},
	}
	if equality.Semantic.DeepEqual(before.Status, template.Status) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Status().Patch(ctx, template, client.MergeFrom(before)))
}
