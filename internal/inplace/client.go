package inplace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InProcess lets Cluster API's reconcilers call the hooks without a server between.
func (h *Hooks) InProcess() runtimeclient.Client { return inProcess{hooks: h} }

type inProcess struct {
	// The other methods are for ExtensionConfigs, which need the RuntimeSDK gate.
	runtimeclient.Client
	hooks *Hooks
}

func (inProcess) GetAllExtensions(context.Context, runtimecatalog.Hook, client.Object) ([]string, error) {
	return []string{ExtensionName}, nil
}

func (p inProcess) CallExtension(ctx context.Context, hook runtimecatalog.Hook, object client.Object, _ string,
	request hooksv1.RequestObject, response hooksv1.ResponseObject, _ ...runtimeclient.CallExtensionOption,
) error {
	return p.CallAllExtensions(ctx, hook, object, request, response)
}

func (p inProcess) CallAllExtensions(ctx context.Context, hook runtimecatalog.Hook, _ client.Object, request hooksv1.RequestObject, response hooksv1.ResponseObject) error {
	switch response := response.(type) {
	case *hooksv1.CanUpdateMachineResponse:
		return call(ctx, p.hooks.CanUpdateMachine, request, response)
	case *hooksv1.CanUpdateMachineSetResponse:
		return call(ctx, p.hooks.CanUpdateMachineSet, request, response)
	case *hooksv1.UpdateMachineResponse:
		return call(ctx, p.hooks.UpdateMachine, request, response)
	}
	return fmt.Errorf("hook %s is not served", runtimecatalog.HookName(hook))
}

// call passes the request through JSON, so that a hook sees just what it would over HTTP.
func call[Request any, Response hooksv1.ResponseObject](ctx context.Context, hook func(context.Context, *Request, Response), request any, response Response) error {
	var received Request
	sent, err := json.Marshal(request)
	if err := errors.Join(err, json.Unmarshal(sent, &received)); err != nil {
		return err
	}
	if hook(ctx, &received, response); response.GetStatus() != hooksv1.ResponseStatusSuccess {
		return errors.New(response.GetMessage())
	}
	return nil
}
