package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// machineReconciler makes a node of each DockerMachine.
type machineReconciler struct {
	*provider
	jobs       *jobs
	images     node.ImageLoader
	placements placements
	// earlyBoots limits how many nodes boot ahead of need, so that they do not starve the control plane.
	earlyBoots chan struct{}
}

// machinePass is one reconcile's view of a DockerMachine.
type machinePass struct {
	*machineReconciler
	dockerMachine *infrav1.DockerMachine
	// Any of these three may be missing, before provisioning or during deletion.
	machine       *clusterv1.Machine
	cluster       *clusterv1.Cluster
	dockerCluster *infrav1.DockerCluster

	// These are observed by the container step.
	engine    container.Engine
	container *container.Container
	status    node.Status
}

func (r *machineReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.DockerMachine{}).
		WithOptions(r.controllerOptions()).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(
			util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("DockerMachine"))),
			builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
				return awaitsUpdate(e.ObjectOld) != awaitsUpdate(e.ObjectNew) || isOutdated(e.ObjectOld) != isOutdated(e.ObjectNew)
			}}))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []ctrl.Request {
			return r.machinesOf(ctx, cluster.GetNamespace(), cluster.GetName())
		}), builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.Funcs{
			UpdateFunc: func(e event.UpdateEvent) bool { return isInitialized(e.ObjectOld) != isInitialized(e.ObjectNew) },
		}))).
		Watches(&infrav1.DockerCluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, dockerCluster client.Object) []ctrl.Request {
			return r.machinesOf(ctx, dockerCluster.GetNamespace(), ownerName(dockerCluster, "Cluster"))
		}), builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{}))).
		WatchesRawSource(r.jobs.waker.source()).
		Complete(r)
}

func (r *machineReconciler) machinesOf(ctx context.Context, namespace, cluster string) []ctrl.Request {
	return r.inCluster(ctx, &infrav1.DockerMachineList{}, namespace, cluster)
}

// Reconcile implements reconcile.Reconciler.
func (r *machineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	m := &machinePass{machineReconciler: r, dockerMachine: &infrav1.DockerMachine{}}
	if ours, err := r.get(ctx, request.NamespacedName, m.dockerMachine); !ours {
		r.jobs.stop(request.NamespacedName, "")
		r.placements.forget(request.NamespacedName)
		return ctrl.Result{}, err
	}
	if err := m.readRelatives(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if isPaused, _, err := paused.EnsurePausedCondition(ctx, r.client, m.cluster, m.dockerMachine); err != nil || isPaused {
		r.jobs.stop(request.NamespacedName, "")
		if isPaused {
			err = cmp.Or(m.withdrawSignature(ctx), err)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	steps := []step{
		{infrav1.ContainerProvisionedCondition, m.ensureContainer},
		{infrav1.CGroupsReadyCondition, m.ensureBooted},
		{run: m.ensureConnectivity},
		{run: m.leaveLoadBalancer},
		{run: m.watchComponents},
		{run: m.ensureResources},
		{run: m.ensureRegistries},
		{infrav1.PreLoadedImagesReadyCondition, m.ensureImages},
		{infrav1.BootstrapCompletedCondition, m.ensureBootstrapped},
		{run: m.joinLoadBalancer},
		{run: m.markProvisioned},
		{run: m.ensureUpdated},
		{run: m.checkComponents},
	}
	if deleting(m.dockerMachine) {
		steps = []step{{run: m.remove}}
	} else if m.checkRelatives() == nil {
		if err := m.claimAndPlace(ctx); err != nil {
			return ctrl.Result{}, ignoreConflict(err)
		}
	}
	result, err := r.run(ctx, pass{
		object: m.dockerMachine, summary: clusterv1.ReadyCondition, steps: steps,
		alsoSets: []string{infrav1.BootstrapDataAppliedCondition},
	})
	if err == nil {
		err = m.replaceIfFailedAndOutdated(ctx)
	}
	if err == nil && result.IsZero() && m.readsSecrets() {
		result.RequeueAfter = resyncPeriod
	}
	return result, err
}

func (m *machinePass) claimAndPlace(ctx context.Context) (err error) {
	var records map[string]string
	if clusterID(m.dockerMachine) == "" {
		if records, err = m.place(ctx); err != nil {
			return err
		}
	}
	return m.claim(ctx, m.dockerMachine, infrav1.MachineFinalizer, records)
}

func (m *machinePass) connect(ctx context.Context) (err error) {
	m.engine, err = m.engineAt(ctx, m.dockerMachine.Namespace, infrav1.RecordedEngine(m.dockerMachine))
	return err
}

func (m *machinePass) withdrawSignature(ctx context.Context) error {
	if err := m.connect(ctx); err != nil {
		return err
	}
	return m.withdrawSignatures(ctx, m.engine, m.selector())
}

func (m *machinePass) readRelatives(ctx context.Context) (err error) {
	namespace, clusterName := m.dockerMachine.Namespace, m.dockerMachine.Labels[clusterv1.ClusterNameLabel]
	if m.machine, err = optional[clusterv1.Machine](ctx, m.client, namespace, ownerName(m.dockerMachine, "Machine")); err != nil {
		return err
	}
	if m.machine != nil {
		clusterName = m.machine.Spec.ClusterName
		if err := m.asPoolMember(ctx); err != nil {
			return err
		}
	}
	if m.cluster, err = optional[clusterv1.Cluster](ctx, m.client, namespace, clusterName); m.cluster == nil {
		return err
	}
	if ref := m.cluster.Spec.InfrastructureRef; ref.Kind == "DockerCluster" {
		m.dockerCluster, err = optional[infrav1.DockerCluster](ctx, m.client, namespace, ref.Name)
	}
	return err
}

// checkRelatives says what is missing before a container can be made.
func (m *machinePass) checkRelatives() error {
	switch {
	case m.machine == nil:
		return waiting("WaitingForMachine", "Waiting for a Machine whose spec.infrastructureRef names this DockerMachine")
	case m.cluster == nil:
		return waiting("WaitingForCluster", "Waiting for Cluster %s", m.machine.Spec.ClusterName)
	case m.dockerCluster == nil:
		return waiting("WaitingForDockerCluster", "Waiting for the Cluster's spec.infrastructureRef to name an existing DockerCluster")
	case m.hasOurLoadBalancer() && !m.dockerCluster.IsPlaced():
		return waiting("WaitingForDockerCluster", "Waiting for DockerCluster %s to get its network", m.dockerCluster.Name)
	}
	return nil
}

func (m *machinePass) hasOurLoadBalancer() bool {
	return m.dockerCluster != nil && !annotations.IsExternallyManaged(m.dockerCluster)
}

func (m *machinePass) selector() container.Labels {
	return identity.Cluster{ID: clusterID(m.dockerMachine), Namespace: m.dockerMachine.Namespace}.MachineSelector(m.dockerMachine.Name)
}

func (m *machinePass) node() node.Node { return node.Node{Engine: m.engine, ID: m.container.ID} }

func (m *machinePass) isBackend() bool {
	return m.hasOurLoadBalancer() && m.container.Labels[identity.RoleLabel] == identity.ControlPlane
}

func (m *machinePass) joinLoadBalancer(ctx context.Context) error {
	// From then on, the cluster's reconciler keeps it there.
	if !m.isBackend() || m.dockerMachine.Status.LoadBalancerConfigured {
		return nil
	}
	err := m.syncBackends(ctx, m.dockerCluster)
	if o, ok := errors.AsType[*obstacle](err); ok {
		return o.retry(5 * time.Second)
	}
	m.dockerMachine.Status.LoadBalancerConfigured = err == nil
	return err
}

// markProvisioned comes after the load balancer, since it lets a rollout delete the member that this one replaces.
func (m *machinePass) markProvisioned(context.Context) error {
	m.dockerMachine.Spec.ProviderID = m.status.ProviderID
	m.dockerMachine.Status.Initialization.Provisioned = true
	return nil
}

// asPoolMember fills in what Cluster API leaves out of a pool's Machine.
func (m *machinePass) asPoolMember(ctx context.Context) error {
	pool, err := optional[clusterv1.MachinePool](ctx, m.client, m.machine.Namespace, ownerName(m.machine, "MachinePool"))
	if pool != nil {
		spec, template := &m.machine.Spec, pool.Spec.Template.Spec
		spec.Bootstrap.DataSecretName, spec.Version = template.Bootstrap.DataSecretName, template.Version
	}
	return err
}
