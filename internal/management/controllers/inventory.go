package controllers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/build"
)

const inventoryNamespace = "capdock-system"

// recordProviders lists the plane's providers as "clusterctl init" would. "clusterctl move" checks
// that its target has every provider of its source.
func recordProviders(ctx context.Context, c client.Client) error {
	owner := client.FieldOwner("capdock-plane")
	errs := []error{c.Apply(ctx, corev1.Namespace(inventoryNamespace), owner)}
	for _, provider := range []struct {
		name    string
		kind    clusterctlv1.ProviderType
		version string
	}{
		{"cluster-api", clusterctlv1.CoreProviderType, build.ClusterAPI()},
		{"kubeadm", clusterctlv1.BootstrapProviderType, build.ClusterAPI()},
		{"kubeadm", clusterctlv1.ControlPlaneProviderType, build.ClusterAPI()},
		{"docker", clusterctlv1.InfrastructureProviderType, build.Provider()},
	} {
		name := clusterctlv1.ManifestLabel(provider.name, provider.kind)
		entry := &unstructured.Unstructured{Object: map[string]any{"providerName": provider.name, "type": string(provider.kind), "version": provider.version}}
		entry.SetGroupVersionKind(clusterctlv1.GroupVersion.WithKind("Provider"))
		entry.SetNamespace(inventoryNamespace)
		entry.SetName(name)
		entry.SetLabels(map[string]string{
			clusterctlv1.ClusterctlLabel: "", clusterctlv1.ClusterctlCoreLabel: clusterctlv1.ClusterctlCoreLabelInventoryValue, clusterv1.ProviderNameLabel: name,
		})
		errs = append(errs, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(entry), owner, client.ForceOwnership))
	}
	return errors.Join(errs...)
}
