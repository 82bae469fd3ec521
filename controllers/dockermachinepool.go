package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/internal/fields"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockermachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockermachinepools/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=dockermachines,verbs=create;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch

// poolReconciler keeps a DockerMachine for each replica of a MachinePool. Cluster API gives each a
// Machine, and from there on a member is a machine like any other.
type poolReconciler struct{ *provider }

// poolPass is one reconcile's view of a DockerMachinePool.
type poolPass struct {
	*poolReconciler
	dockerPool *infrav1.DockerMachinePool
	// pool is nil before one owns the DockerMachinePool, and may be gone by deletion.
	pool    *clusterv1.MachinePool
	members []poolMember
	// revision is a digest of all that a new member would be made from.
	revision string
}

func (r *poolReconciler) setup(mgr ctrl.Manager) error {
	ofMember := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, member client.Object) []ctrl.Request {
		if member.GetLabels()[clusterv1.MachinePoolNameLabel] == "" {
			return nil
		}
		return r.poolsOf(ctx, member.GetNamespace(), member.GetLabels()[clusterv1.ClusterNameLabel])
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.DockerMachinePool{}).
		WithOptions(r.controllerOptions()).
		Watches(&clusterv1.MachinePool{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, pool client.Object) []ctrl.Request {
			return r.poolsOf(ctx, pool.GetNamespace(), pool.(*clusterv1.MachinePool).Spec.ClusterName)
		}), specChanged).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []ctrl.Request {
			return r.poolsOf(ctx, cluster.GetNamespace(), cluster.GetName())
		}), specChanged).
		Watches(&infrav1.DockerMachine{}, ofMember).
		Watches(&clusterv1.Machine{}, ofMember).
		Complete(r)
}

func (r *poolReconciler) poolsOf(ctx context.Context, namespace, cluster string) []ctrl.Request {
	return r.inCluster(ctx, &infrav1.DockerMachinePoolList{}, namespace, cluster)
}

// Reconcile implements reconcile.Reconciler.
func (r *poolReconciler) Reconcile(ctx context.Context, request ctrl.Request) (result ctrl.Result, err error) {
	p := &poolPass{poolReconciler: r, dockerPool: &infrav1.DockerMachinePool{}}
	if ours, err := r.get(ctx, request.NamespacedName, p.dockerPool); !ours {
		return result, err
	}
	if p.pool, err = optional[clusterv1.MachinePool](ctx, r.client, request.Namespace, ownerName(p.dockerPool, "MachinePool")); err != nil {
		return result, err
	}
	cluster, err := optional[clusterv1.Cluster](ctx, r.client, request.Namespace, p.dockerPool.Labels[clusterv1.ClusterNameLabel])
	if err != nil {
		return result, err
	}
	if isPaused, _, err := paused.EnsurePausedCondition(ctx, r.client, cluster, p.dockerPool); err != nil || isPaused {
		return result, client.IgnoreNotFound(err)
	}

	steps := []step{{run: p.report}, {run: p.followConfig}, {run: p.findRevision}, {run: p.converge}}
	switch {
	case deleting(p.dockerPool):
		steps = []step{{run: p.remove}}
	case p.pool == nil || cluster == nil:
		steps = []step{{run: func(context.Context) error {
			return waiting("WaitingForMachinePool", "Waiting for a Cluster's MachinePool whose infrastructureRef names this DockerMachinePool")
		}}}
	default:
		if err := r.claim(ctx, p.dockerPool, infrav1.PoolFinalizer, nil); err != nil {
			return result, ignoreConflict(err)
		}
	}
	if result, err = r.run(ctx, pass{object: p.dockerPool, summary: clusterv1.ReadyCondition, steps: steps}); err == nil && p.revision != "" {
		// Neither Secrets nor bootstrap configs, whose kind may not be installed, are watched.
		result.RequeueAfter = 10 * time.Second
	}
	return result, err
}

func (p *poolPass) readMembers(ctx context.Context, reader client.Reader) error {
	inNamespace := client.InNamespace(p.dockerPool.Namespace)
	var machines clusterv1.MachineList
	var dockerMachines infrav1.DockerMachineList
	// Machines come after their DockerMachines, so in this order none seems to have lost its own.
	if err := cmp.Or(
		reader.List(ctx, &machines, inNamespace, client.MatchingLabels{clusterv1.MachinePoolNameLabel: p.poolLabel()}),
		reader.List(ctx, &dockerMachines, inNamespace, client.MatchingLabels{identity.PoolLabel: format.MustFormatValue(p.dockerPool.Name)}),
	); err != nil {
		return err
	}
	p.members = pairMembers(dockerMachines.Items, machines.Items)
	return nil
}

func (p *poolPass) poolLabel() string {
	return format.MustFormatValue(ownerName(p.dockerPool, "MachinePool"))
}

func (p *poolPass) wanted() int { return int(ptr.Deref(p.pool.Spec.Replicas, 1)) }

// report lists members until they are gone: Cluster API deletes the Node of one that is not listed, undrained.
func (p *poolPass) report(ctx context.Context) error {
	if err := p.readMembers(ctx, p.client); err != nil {
		return err
	}
	spec, status := &p.dockerPool.Spec, &p.dockerPool.Status
	spec.ProviderID, spec.ProviderIDList = node.ProviderID(p.pool.Spec.ClusterName+"-dmp-"+p.dockerPool.Name), nil
	status.InfrastructureMachineKind, status.ObservedGeneration, status.Instances = "DockerMachine", p.dockerPool.Generation, nil
	for _, member := range p.members {
		if member.docker == nil {
			continue
		}
		id := member.docker.Spec.ProviderID
		status.Instances = append(status.Instances, infrav1.PoolInstance{
			InstanceName: member.docker.Name, ProviderID: id, Addresses: member.docker.Status.Addresses,
			Version: ptr.Deref(member.machine, clusterv1.Machine{}).Spec.Version, Ready: member.ready(), Bootstrapped: id != "",
		})
		if id != "" {
			spec.ProviderIDList = append(spec.ProviderIDList, id)
		}
	}
	status.Replicas = int32(len(spec.ProviderIDList))
	status.Ready = status.Ready || int(status.Replicas) >= p.wanted()
	status.Initialization.Provisioned = status.Ready
	return nil
}

func (p *poolPass) settings() infrav1.NodeSettings {
	settings := *p.dockerPool.Spec.Template.DeepCopy()
	settings.CustomImage = cmp.Or(settings.CustomImage, node.Image(p.pool.Spec.Template.Spec.Version))
	return settings
}

func (p *poolPass) findRevision(ctx context.Context) error {
	template := p.pool.Spec.Template.Spec
	if p.dockerPool.Spec.Template.CustomImage == "" && template.Version == "" {
		return stalled("ImageUnknown", "Set the MachinePool's spec.template.spec.version or the DockerMachinePool's spec.template.customImage")
	}
	if template.Bootstrap.DataSecretName == nil {
		return waiting("WaitingForBootstrapData", "Waiting for the MachinePool's bootstrap data")
	}
	secret, err := p.bootstrapSecret(ctx, p.pool.Namespace, *template.Bootstrap.DataSecretName)
	if err != nil {
		return err
	}
	// The token is replaced every few minutes.
	p.revision = fields.Digest(p.settings(), template.Version, bootstrap.WithoutTokens(secret.Data["value"]))
	return nil
}

func (p *poolPass) converge(ctx context.Context) error {
	goal := poolGoal{replicas: p.wanted(), revision: p.revision, domains: p.pool.Spec.FailureDomains}
	if deleting(p.pool) {
		goal.replicas = 0
	}
	errs := []error{p.step(ctx, goal)}
	current := 0
	for _, member := range p.members {
		if errs = append(errs, p.markUpToDate(ctx, member, goal.fits(member))); goal.fits(member) && !member.leaving() && member.docker.Spec.ProviderID != "" {
			current++
		}
	}
	if err := errors.Join(errs...); err != nil || (current == goal.replicas && current == len(p.members)) {
		return err
	}
	return waiting("RollingOut", "The pool has %d members, %d bootstrapped and up to date, and wants %d", len(p.members), current, goal.replicas)
}

// step makes and deletes the members that the goal calls for now.
func (p *poolPass) step(ctx context.Context, goal poolGoal) error {
	if create, remove := goal.next(p.members); len(create)+len(remove) == 0 {
		return nil
	}
	// The cache may not show the last step yet.
	if err := p.readMembers(ctx, p.apiReader); err != nil {
		return err
	}
	return p.take(ctx, goal)
}

func (p *poolPass) take(ctx context.Context, goal poolGoal) error {
	create, remove := goal.next(p.members)
	var errs []error
	for _, member := range remove {
		// By its Machine, if it has one, so that it is drained.
		var object client.Object = member.docker
		if member.machine != nil {
			object = member.machine
		}
		errs = append(errs, client.IgnoreNotFound(p.client.Delete(ctx, object)))
	}
	for _, domain := range create {
		errs = append(errs, p.createMember(ctx, domain))
	}
	return errors.Join(errs...)
}

func (p *poolPass) createMember(ctx context.Context, domain string) error {
	member := &infrav1.DockerMachine{
		Namespace: p.dockerPool.Namespace, Name: "worker-" + rand.String(6),
		Labels: map[string]string{
			clusterv1.ClusterNameLabel: p.pool.Spec.ClusterName, clusterv1.MachinePoolNameLabel: p.poolLabel(),
			identity.PoolLabel: format.MustFormatValue(p.dockerPool.Name),
		},
		Annotations: map[string]string{infrav1.PoolRevisionAnnotation: p.revision, infrav1.FailureDomainAnnotation: domain},
		Spec:        infrav1.DockerMachineSpec{NodeSettings: p.settings()},
	}
	if p.WatchFilter != "" {
		member.Labels[clusterv1.WatchLabel] = p.WatchFilter
	}
	// Its Machine will be the controller.
	if err := controllerutil.SetOwnerReference(p.dockerPool, member, p.client.Scheme()); err != nil {
		return err
	}
	return p.client.Create(ctx, member)
}

// markUpToDate sets the condition that Cluster API counts, and leaves to a pool's provider.
func (p *poolPass) markUpToDate(ctx context.Context, member poolMember, upToDate bool) error {
	condition := metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionTrue, Reason: clusterv1.MachineUpToDateReason}
	if !upToDate {
		condition.Status, condition.Reason = metav1.ConditionFalse, clusterv1.MachineNotUpToDateReason
	}
	if member.machine == nil || member.leaving() || conditions.GetReason(member.machine, condition.Type) == condition.Reason {
		return nil
	}
	helper, err := patch.NewHelper(member.machine, p.client)
	if err != nil {
		return err
	}
	conditions.Set(member.machine, condition)
	return ignoreGone(helper.Patch(ctx, member.machine, patch.WithOwnedConditions{Conditions: []string{condition.Type}}))
}

func (p *poolPass) remove(ctx context.Context) error {
	if err := p.readMembers(ctx, p.apiReader); err != nil {
		return err
	}
	if len(p.members) == 0 {
		controllerutil.RemoveFinalizer(p.dockerPool, infrav1.PoolFinalizer)
	}
	return cmp.Or(p.take(ctx, poolGoal{}), error(waiting(clusterv1.DeletingReason, "Members left: %d", len(p.members))))
}
