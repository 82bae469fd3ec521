package inplace

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/exp/runtime/server"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// +kubebuilder:rbac:groups=runtime.cluster.x-k8s.io,resources=extensionconfigs,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=runtime.cluster.x-k8s.io,resources=extensionconfigs,resourceNames=capdock,verbs=delete

// ExtensionName is that of our ExtensionConfig.
const ExtensionName = "capdock"

// Serve returns a webhook server that serves the hooks too, as a Runtime Extension.
func (h *Hooks) Serve(options webhook.Options) (webhook.Server, error) {
	catalog := runtimecatalog.New()
	if err := hooksv1.AddToCatalog(catalog); err != nil {
		return nil, err
	}
	extension, err := server.New(server.Options{Catalog: catalog, Port: options.Port, CertDir: options.CertDir, TLSOpts: options.TLSOpts})
	if err != nil {
		return nil, err
	}
	return extension, errors.Join(
		extension.AddExtensionHandler(server.ExtensionHandler{Hook: hooksv1.CanUpdateMachine, Name: "can-update-machine", HandlerFunc: h.CanUpdateMachine}),
		extension.AddExtensionHandler(server.ExtensionHandler{Hook: hooksv1.CanUpdateMachineSet, Name: "can-update-machine-set", HandlerFunc: h.CanUpdateMachineSet}),
		extension.AddExtensionHandler(server.ExtensionHandler{Hook: hooksv1.UpdateMachine, Name: "update-machine", HandlerFunc: h.UpdateMachine}),
	)
}

// Register keeps our ExtensionConfig in the management cluster, for the provider in that namespace. The
// components cannot hold it, because Cluster API refuses one unless its RuntimeSDK gate is on.
func Register(mgr ctrl.Manager, namespace string) error {
	ours := ctrl.Request{Name: ExtensionName}
	return ctrl.NewControllerManagedBy(mgr).
		Named("extension").
		Watches(&runtimev1.ExtensionConfig{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{ours} })).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			queue.Add(ours)
			return nil
		})).
		Complete(registrar{mgr.GetClient(), namespace})
}

type registrar struct {
	client    client.Client
	namespace string
}

// Reconcile gives way to any other extension that updates machines, since Cluster API fails with two.
func (r registrar) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var all runtimev1.ExtensionConfigList
	if err := r.client.List(ctx, &all); err != nil {
		return ctrl.Result{}, err
	}
	ours := &runtimev1.ExtensionConfig{
		Name: ExtensionName,
		// With these, "clusterctl delete" removes it.
		Labels:      map[string]string{clusterctlv1.ClusterctlLabel: "", clusterv1.ProviderNameLabel: "infrastructure-docker"},
		Annotations: map[string]string{runtimev1.InjectCAFromSecretAnnotation: r.namespace + "/capd-webhook-service-cert"},
		Spec: runtimev1.ExtensionConfigSpec{ClientConfig: runtimev1.ClientConfig{
			Service: runtimev1.ServiceReference{Namespace: r.namespace, Name: "capd-webhook-service"},
		}},
	}
	for _, other := range all.Items {
		if other.Name != ExtensionName && slices.ContainsFunc(other.Status.Handlers, updatesMachines) {
			ctrl.LoggerFrom(ctx).Info("Leaving in-place updates to another extension", "extension", other.Name)
			return ctrl.Result{}, client.IgnoreNotFound(r.client.Delete(ctx, ours))
		}
	}
	if slices.ContainsFunc(all.Items, func(config runtimev1.ExtensionConfig) bool { return config.Name == ExtensionName }) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.client.Create(ctx, ours))
}

func updatesMachines(handler runtimev1.ExtensionHandler) bool {
	return handler.RequestHook.Hook == runtimecatalog.HookName(hooksv1.UpdateMachine)
}

// Unregister deletes the ExtensionConfig that Register created for the provider in that namespace, if there is one.
func Unregister(mgr ctrl.Manager, namespace string) error {
	remove := func(ctx context.Context) error {
		config := &runtimev1.ExtensionConfig{}
		err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: ExtensionName}, config)
		if err == nil && config.Spec.ClientConfig.Service.Namespace == namespace {
			ctrl.LoggerFrom(ctx).Info("Deleting the ExtensionConfig because in-place updates are off", "name", ExtensionName)
			err = mgr.GetClient().Delete(ctx, config)
		}
		return client.IgnoreNotFound(err)
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		// This ends with an error only when the manager stops.
		_ = wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
			err := remove(ctx)
			if err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Failed to delete the ExtensionConfig", "name", ExtensionName)
			}
			return err == nil, nil
		})
		return nil
	}))
}
