package controllers

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourceset"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourcesetbinding"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinepool"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/capdock/capdock/internal/inplace"
)

// The durations are the defaults of Cluster API's own managers.
const (
	connectionGrace = 50 * time.Second
	conditionsGrace = 5 * time.Minute
	etcdDialTimeout = 10 * time.Second
	etcdCallTimeout = 15 * time.Second
)

func addReconcilers(ctx context.Context, mgr ctrl.Manager, secrets client.Client, workloads clustercache.ClusterCache) error {
	cached, live, options := mgr.GetClient(), mgr.GetAPIReader(), controller.Options{MaxConcurrentReconciles: concurrency}
	hooks := (&inplace.Hooks{Client: cached}).InProcess()
	// ClusterResourceSets watch Secrets that have no cluster's label, which the main cache leaves out.
	allSecrets, err := cache.New(mgr.GetConfig(), cache.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	errs := []error{
		mgr.Add(allSecrets),
		(&clusterresourceset.Reconciler{Client: cached, ClusterCache: workloads}).SetupWithManager(ctx, mgr, options, allSecrets),
		// These two keep Cluster API's pace. Neither needs a second pass, and the first is costly to repeat.
		(&topologycluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads}).SetupWithManager(ctx, mgr, options),
		(&machinehealthcheck.Reconciler{Client: cached, ClusterCache: workloads}).SetupWithManager(ctx, mgr, options),
		(&machineset.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll)}).
			SetupWithManager(ctx, briskManager{Manager: mgr, also: controlPlaneVersions(mgr)}, options),
	}
	for _, reconciler := range []interface {
		SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
	}{
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConnectionGracePeriod: connectionGrace},
		&machine.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConditionsGracePeriod: conditionsGrace, RuntimeClient: hooks},
		&machinedeployment.Reconciler{Client: cached, APIReader: live, RuntimeClient: hooks},
		&machinepool.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads},
		&clusterresourcesetbinding.Reconciler{Client: cached},
		&clusterclass.Reconciler{Client: cached},
		&topologydeployment.Reconciler{Client: cached, APIReader: live},
		&topologyset.Reconciler{Client: cached, APIReader: live},
		&kubeadmconfig.Reconciler{Client: cached, APIReader: live, SecretCachingClient: secrets, ClusterCache: workloads, TokenTTL: kubeadmconfig.DefaultTokenTTL},
		&kubeadmcontrolplane.Reconciler{
			Client: cached, APIReader: live, SecretCachingClient: secrets, ClusterCache: workloads, RemoteConditionsGracePeriod: conditionsGrace,
			EtcdDialTimeout: etcdDialTimeout, EtcdCallTimeout: etcdCallTimeout, EtcdLogger: zap.NewNop(), RuntimeClient: hooks,
		},
	} {
		errs = append(errs, reconciler.SetupWithManager(ctx, briskManager{Manager: mgr}, options))
	}
	return errors.Join(errs...)
}
