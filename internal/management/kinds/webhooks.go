package kinds

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrap "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	controlplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	controlplaneconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	core "sigs.k8s.io/cluster-api/core/webhooks/admission"
	coreconversion "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/util/contract"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AddWebhooks adds those of Cluster API and its kubeadm providers.
func AddWebhooks(mgr ctrl.Manager, workloads clustercache.ClusterCache) error {
	cached := mgr.GetClient()
	coreconversion.SetAPIVersionGetter(apiVersionGetter(cached))
	controlplaneconversion.SetAPIVersionGetter(apiVersionGetter(cached))

	var errs []error
	for _, hook := range []interface{ SetupWebhookWithManager(ctrl.Manager) error }{
		&core.Cluster{Client: cached, ClusterCacheReader: workloads}, &core.ClusterClass{Client: cached},
		&core.Machine{}, &core.MachineSet{}, &core.MachineDeployment{}, &core.MachinePool{}, &core.MachineDrainRule{}, &core.MachineHealthCheck{},
		&core.ClusterResourceSet{}, &core.ClusterResourceSetBinding{}, &core.ExtensionConfig{},
		&core.IPAddress{Client: mgr.GetAPIReader()}, &core.IPAddressClaim{},
		&bootstrap.KubeadmConfig{}, &bootstrap.KubeadmConfigTemplate{},
		&controlplane.KubeadmControlPlane{}, &controlplane.KubeadmControlPlaneTemplate{}, &controlplane.ScaleValidator{Client: cached},
	} {
		errs = append(errs, hook.SetupWebhookWithManager(mgr))
	}
	return errors.Join(errs...)
}

// apiVersionGetter gives the conversion to v1beta1, whose references have versions, the
// version that a kind's CRD names for the newest contract.
func apiVersionGetter(reader client.Reader) func(context.Context, schema.GroupKind) (string, error) {
	return func(ctx context.Context, kind schema.GroupKind) (string, error) {
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		if err := reader.Get(ctx, client.ObjectKey{Name: contract.CalculateCRDName(kind.Group, kind.Kind)}, crd); err != nil {
			return "", err
		}
		for _, name := range Contracts {
			if versions := crd.Labels[ContractLabel(name)]; versions != "" {
				return kind.Group + "/" + versions[strings.LastIndex(versions, "_")+1:], nil
			}
		}
		return "", fmt.Errorf("CRD %s has no contract label", crd.Name)
	}
}
