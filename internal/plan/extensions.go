package plan

import (
	"context"

	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// silentExtensions stands for Runtime Extensions, which cannot be called from here: each succeeds and changes nothing.
// What depends on one is reported as unknown.
type silentExtensions struct{ runtimeclient.Client }

func (silentExtensions) GetAllExtensions(context.Context, runtimecatalog.Hook, client.Object) ([]string, error) {
	return nil, nil
}

func (silentExtensions) CallExtension(_ context.Context, _ runtimecatalog.Hook, _ client.Object, _ string,
	_ hooksv1.RequestObject, response hooksv1.ResponseObject, _ ...runtimeclient.CallExtensionOption,
) error {
	response.SetStatus(hooksv1.ResponseStatusSuccess)
	return nil
}
