// Package webhooks defaults, validates and converts the provider's objects.
package webhooks

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/cluster-api/util/topology"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/capdock/capdock/api/v1beta1"
	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// +kubebuilder:webhook:name=mutate.dockercluster.infrastructure.cluster.x-k8s.io,path=/mutate-infrastructure-cluster-x-k8s-io-v1beta2-dockercluster,mutating=true,groups=infrastructure.cluster.x-k8s.io,resources=dockerclusters,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=mutate.dockerclustertemplate.infrastructure.cluster.x-k8s.io,path=/mutate-infrastructure-cluster-x-k8s-io-v1beta2-dockerclustertemplate,mutating=true,groups=infrastructure.cluster.x-k8s.io,resources=dockerclustertemplates,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockercluster.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockercluster,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockerclusters,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockerclustertemplate.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockerclustertemplate,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockerclustertemplates,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockermachine.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockermachine,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockermachines,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockermachinetemplate.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockermachinetemplate,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockermachinetemplates,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockermachinepool.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockermachinepool,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockermachinepools,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1
// +kubebuilder:webhook:name=validate.dockermachinepooltemplate.infrastructure.cluster.x-k8s.io,path=/validate-infrastructure-cluster-x-k8s-io-v1beta2-dockermachinepooltemplate,mutating=false,groups=infrastructure.cluster.x-k8s.io,resources=dockermachinepooltemplates,versions=v1beta2,verbs=create;update,matchPolicy=Equivalent,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1

// Setup registers every webhook with the manager.
func Setup(mgr ctrl.Manager) error {
	return errors.Join(
		webhookFor(mgr, &infrav1.DockerCluster{}, validateCluster, validateClusterChange,
			conversion.NewSpokeConverter(&v1beta1.DockerCluster{}, v1beta1.ClusterFromHub, v1beta1.ClusterToHub),
		).WithDefaulter(clusterDefaulter{}).Complete(),
		webhookFor(mgr, &infrav1.DockerClusterTemplate{}, validateClusterTemplate, validateClusterTemplateChange,
			conversion.NewSpokeConverter(&v1beta1.DockerClusterTemplate{}, v1beta1.ClusterTemplateFromHub, v1beta1.ClusterTemplateToHub),
		).WithDefaulter(clusterTemplateDefaulter{}).Complete(),
		webhookFor(mgr, &infrav1.DockerMachine{}, validateMachine, validateMachineChange,
			conversion.NewSpokeConverter(&v1beta1.DockerMachine{}, v1beta1.MachineFromHub, v1beta1.MachineToHub),
		).Complete(),
		webhookFor(mgr, &infrav1.DockerMachineTemplate{}, validateMachineTemplate, validateMachineTemplateChange,
			conversion.NewSpokeConverter(&v1beta1.DockerMachineTemplate{}, v1beta1.MachineTemplateFromHub, v1beta1.MachineTemplateToHub),
		).Complete(),
		webhookFor(mgr, &infrav1.DockerMachinePool{}, validatePool, anyChange,
			conversion.NewSpokeConverter(&v1beta1.DockerMachinePool{}, v1beta1.PoolFromHub, v1beta1.PoolToHub),
		).Complete(),
		webhookFor(mgr, &infrav1.DockerMachinePoolTemplate{}, validatePoolTemplate, anyChange,
			conversion.NewSpokeConverter(&v1beta1.DockerMachinePoolTemplate{}, v1beta1.PoolTemplateFromHub, v1beta1.PoolTemplateToHub),
		).Complete(),
	)
}

func webhookFor[T client.Object](mgr ctrl.Manager, hub T, validate func(T) field.ErrorList,
	validateChange func(ctx context.Context, before, after T) field.ErrorList, spoke conversion.SpokeConverter[T],
) *builder.WebhookBuilder[T] {
	return ctrl.NewWebhookManagedBy(mgr, hub).
		WithValidator(validator[T]{validate, validateChange}).
		WithConverter(conversion.NewHubSpokeConverter(hub, spoke))
}

type validator[T client.Object] struct {
	validate       func(T) field.ErrorList
	validateChange func(ctx context.Context, before, after T) field.ErrorList
}

func (v validator[T]) ValidateCreate(_ context.Context, object T) (admission.Warnings, error) {
	return nil, invalid(object, v.validate(object))
}

func (v validator[T]) ValidateUpdate(ctx context.Context, before, after T) (admission.Warnings, error) {
	errs := v.validateChange(ctx, before, after)
	// An object stored before a rule existed must still be able to lose its finalizer.
	if len(v.validate(before)) == 0 {
		errs = append(errs, v.validate(after)...)
	}
	return nil, invalid(after, errs)
}

func (validator[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) {
	return nil, nil
}

func invalid(object client.Object, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	kind := infrav1.GroupVersion.WithKind(reflect.TypeOf(object).Elem().Name())
	return apierrors.NewInvalid(kind.GroupKind(), object.GetName(), errs)
}

var templatePath = field.NewPath("spec", "template")

// refuseTemplateChange lets through only the dry run with which the topology controller
// finds out whether it must make a new template.
func refuseTemplateChange(ctx context.Context, template client.Object, specBefore, specAfter any) field.ErrorList {
	request, err := admission.RequestFromContext(ctx)
	if equality.Semantic.DeepEqual(specBefore, specAfter) || (err == nil && topology.IsDryRunRequest(request, template)) {
		return nil
	}
	return field.ErrorList{field.Forbidden(templatePath.Child("spec"),
		"cannot be changed; make a template with a new name and point its users at that")}
}
