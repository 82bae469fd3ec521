package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

// storageReconciler provisions and reclaims the PersistentVolumes of a workload cluster's StorageClasses that name
// storage.Provisioner.
type storageReconciler struct {
	*provider
	waker      waker
	controller controller.Controller
}

// storageScope is the state of one reconcile.
type storageScope struct {
	*provider
	cluster       *clusterv1.Cluster
	dockerCluster *infrav1.DockerCluster
	// workload reads from the cache, and uncached from the API server.
	workload, uncached client.Client
	members            []member
	classes            storagev1.StorageClassList
	claims             corev1.PersistentVolumeClaimList
	volumes            corev1.PersistentVolumeList
}

func (r *storageReconciler) setup(mgr ctrl.Manager) (err error) {
	r.controller, err = r.workloadController(mgr, "storage", r.waker).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(r.dockerClusterOfMachine), specChanged).
		Build(r)
	return err
}

// Reconcile implements reconcile.Reconciler.
func (r *storageReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster, dockerCluster, err := r.activeCluster(ctx, request.NamespacedName)
	if cluster == nil || annotations.IsExternallyManaged(dockerCluster) {
		return ctrl.Result{}, err
	}
	s := &storageScope{provider: r.provider, cluster: cluster, dockerCluster: dockerCluster}
	needsRequeue := false
	result, err := r.run(ctx, pass{object: dockerCluster, summary: infrav1.StorageReadyCondition, steps: []step{
		{run: func(ctx context.Context) error { return s.readObjects(ctx, r.controller) }},
		{run: func(ctx context.Context) (migrationErr error) {
			// One volume's failure must not block the others.
			needsRequeue, migrationErr = s.migrateVolumes(ctx)
			return errors.Join(migrationErr, s.provisionVolumes(ctx), s.reclaimVolumes(ctx))
		}},
		{run: func(ctx context.Context) error {
			if needsRequeue {
				return nil
			}
			return s.checkVolumesAreReachable(ctx)
		}},
	}})
	if err == nil && needsRequeue {
		result.RequeueAfter = migrationPollInterval
	}
	return result, err
}

func (s *storageScope) readObjects(ctx context.Context, watcher controller.Controller) (err error) {
	key := client.ObjectKeyFromObject(s.cluster)
	s.workload, err = s.watchWorkload(ctx, key, watcher, client.ObjectKeyFromObject(s.dockerCluster),
		clustercache.WatcherOptions{Name: "capdock-claims", Kind: &corev1.PersistentVolumeClaim{}},
		clustercache.WatcherOptions{Name: "capdock-volumes", Kind: &corev1.PersistentVolume{}},
		clustercache.WatcherOptions{Name: "capdock-storage-classes", Kind: &storagev1.StorageClass{}},
		clustercache.WatcherOptions{Name: "capdock-storage-nodes", Kind: &corev1.Node{}, Predicates: []predicate.Predicate{nodeSpecChanged}},
	)
	if err == nil {
		s.uncached, err = s.Workloads.GetUncachedClient(ctx, key)
	}
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		return errNotConnected
	} else if err != nil {
		return err
	}
	for _, list := range []client.ObjectList{&s.classes, &s.claims, &s.volumes} {
		if err := s.workload.List(ctx, list); err != nil {
			return err
		}
	}
	s.members, err = s.listMembers(ctx, s.workload, s.dockerCluster)
	return err
}

// findRunningMember returns the first that runs and matches, or nil.
func (s *storageScope) findRunningMember(matches func(member) bool) *member {
	index := slices.IndexFunc(s.members, func(m member) bool { return m.container.State == container.Running && matches(m) })
	if index < 0 {
		return nil
	}
	return &s.members[index]
}

func (m member) exec(ctx context.Context, command ...string) (string, error) {
	return node.Node{Engine: m.container.engine, ID: m.container.ID}.Exec(ctx, command...)
}

func (s *storageScope) provisionVolumes(ctx context.Context) error {
	existing := map[string]bool{}
	for _, volume := range s.volumes.Items {
		existing[volume.Name] = true
	}
	var errs []error
	for _, claim := range s.claims.Items {
		index := slices.IndexFunc(s.classes.Items, func(class storagev1.StorageClass) bool {
			return class.Provisioner == storage.Provisioner && class.Name == storagehelpers.GetPersistentVolumeClaimClass(&claim)
		})
		// kube-controller-manager sets the annotation once it has found no existing volume for the claim.
		needsVolume := claim.Spec.VolumeName == "" && claim.Annotations[storagehelpers.AnnStorageProvisioner] != "" && !deleting(&claim)
		if index < 0 || !needsVolume || existing[storage.GetVolumeName(&claim)] {
			continue
		}
		if err := s.provisionVolume(ctx, &claim, &s.classes.Items[index]); err != nil {
			errs = append(errs, fmt.Errorf("provisioning a volume for claim %s/%s: %w", claim.Namespace, claim.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (s *storageScope) provisionVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) error {
	if err := storage.ValidateClaim(claim); err != nil {
		return s.rejectClaim(ctx, claim, err)
	}
	selectedNode := claim.Annotations[storagehelpers.AnnSelectedNode]
	if selectedNode == "" && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer {
		return nil
	}
	target := s.findRunningMember(func(m member) bool {
		return m.node.Name == selectedNode || (selectedNode == "" && isSchedulable(m.node))
	})
	if target == nil {
		// Without the annotation, the scheduler selects another node. A new Node enqueues the cluster again.
		before := claim.DeepCopy()
		if delete(claim.Annotations, storagehelpers.AnnSelectedNode); selectedNode == "" {
			return nil
		}
		return ignoreConflict(s.workload.Patch(ctx, claim, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
	}
	volume := storage.NewVolume(claim, class, storage.GetNodeAffinity(target.node, target.container.Labels))
	// The directory may exist, with a mode that a pod has set, if the cache does not show the volume yet.
	if _, err := target.exec(ctx, "mkdir", "--parents", "--mode=0777", storage.GetVolumePath(volume)); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Creating a PersistentVolume", "PersistentVolume", volume.Name, "claim", client.ObjectKeyFromObject(claim))
	return client.IgnoreAlreadyExists(s.workload.Create(ctx, volume))
}

// rejectClaim records the cause as an Event, which "kubectl describe" shows.
func (s *storageScope) rejectClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, cause error) error {
	now := metav1.Now()
	return client.IgnoreAlreadyExists(s.workload.Create(ctx, &corev1.Event{
		Namespace: claim.Namespace, Name: storage.GetVolumeName(claim), InvolvedObject: *storage.GetClaimReference(claim),
		Type: corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: cause.Error(),
		Source: corev1.EventSource{Component: storage.Provisioner}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}))
}

func isSchedulable(node *corev1.Node) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
}

func (s *storageScope) reclaimVolumes(ctx context.Context) error {
	var errs []error
	for _, volume := range s.volumes.Items {
		if volume.Annotations[storagehelpers.AnnDynamicallyProvisioned] != storage.Provisioner || volume.Status.Phase == corev1.VolumeBound {
			continue
		}
		if err := s.reclaimVolume(ctx, &volume); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("reclaiming PersistentVolume %s: %w", volume.Name, err))
		}
	}
	return errors.Join(errs...)
}

func isReclaimable(volume *corev1.PersistentVolume) bool {
	return volume.Status.Phase == corev1.VolumeReleased && storage.GetVolumePath(volume) != "" &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

func (s *storageScope) reclaimVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if !isReclaimable(volume) && !deleting(volume) {
		return nil
	}
	// The cached reclaim policy may be stale, so it is read again before data is removed.
	if err := s.uncached.Get(ctx, client.ObjectKeyFromObject(volume), volume); err != nil {
		return err
	}
	switch {
	case isReclaimable(volume):
		holder := s.findRunningMember(func(m member) bool { return m.canMount(volume) })
		// A node that starts or joins enqueues the cluster again.
		if holder == nil {
			return nil
		}
		ctrl.LoggerFrom(ctx).Info("Deleting a released PersistentVolume and its data", "PersistentVolume", volume.Name)
		if _, err := holder.exec(ctx, "rm", "--recursive", "--force", "--one-file-system", storage.GetVolumePath(volume)); err != nil {
			return err
		}
		if err := s.uncached.Delete(ctx, volume); err != nil {
			return err
		}
	case !deleting(volume) || volume.Status.Phase == corev1.VolumeBound:
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"$deleteFromPrimitiveList/finalizers":[%q]}}`, storage.Finalizer)
	return s.uncached.Patch(ctx, volume, client.RawPatch(types.StrategicMergePatchType, patch))
}
