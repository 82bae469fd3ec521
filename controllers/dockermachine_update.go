package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/internal/inplace"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kubeadmconfigs,verbs=get

func limitsOf(resources infrav1.Resources) (limits container.Limits) {
	if resources.CPU != nil {
		limits.MilliCPUs = resources.CPU.MilliValue()
	}
	if resources.Memory != nil {
		limits.MemoryBytes = resources.Memory.Value()
	}
	return limits
}

func (m *machinePass) ensureResources(context.Context) error {
	limits, n, before := limitsOf(m.dockerMachine.Spec.Resources), m.node(), m.status
	if before.HasLimits(limits) {
		return nil
	}
	return m.jobs.run(m.dockerMachine, "resize", waiting("Resizing", "Applying spec.resources"), func(ctx context.Context) error {
		if err := n.Limit(ctx, before, limits); err != nil {
			return stalled("ResizeFailed", "spec.resources cannot be applied; the node may be using more than they allow: %v", err)
		}
		return nil
	})
}

// awaitsUpdate is true once Cluster API has written all of an update to a Machine's objects.
func awaitsUpdate(machine client.Object) bool {
	return slices.Contains(strings.Split(machine.GetAnnotations()[runtimev1.PendingHooksAnnotation], ","), "UpdateMachine")
}

// ensureUpdated does the part of an in-place update that is in no spec of ours. The steps before it have done the rest.
func (m *machinePass) ensureUpdated(ctx context.Context) error {
	m.dockerMachine.Status.CompletedUpdate = m.status.Update
	if _, started := m.dockerMachine.Annotations[clusterv1.UpdateInProgressAnnotation]; !started || !awaitsUpdate(m.machine) {
		return nil
	}
	desired := inplace.Machine{Version: m.machine.Spec.Version, Docker: *m.dockerMachine.Spec.DeepCopy()}
	if ref := m.machine.Spec.Bootstrap.ConfigRef; ref.Kind == "KubeadmConfig" {
		config := &bootstrapv1.KubeadmConfig{}
		if err := m.apiReader.Get(ctx, client.ObjectKey{Namespace: m.machine.Namespace, Name: ref.Name}, config); err != nil {
			return err
		}
		desired.Kubeadm = &config.Spec
	}
	if m.status.Update == desired.Digest() {
		return nil
	}
	// The job outlives this pass, which goes on to write the DockerMachine.
	update := *m
	update.dockerMachine = m.dockerMachine.DeepCopy()
	return m.jobs.run(m.dockerMachine, "update", waiting("Updating", "Updating the node in place"), func(ctx context.Context) error {
		if desired.Kubeadm != nil {
			if err := update.syncFiles(ctx, *desired.Kubeadm); err != nil {
				return stalled("UpdateFailed", "The bootstrap config's files cannot be updated in place: %v. %s", err, update.getRecoveryHint(ctx))
			}
			if desired.Docker.VersionUpgrade == infrav1.UpgradeInPlace {
				// An attempt that was cut short may have left the fence up.
				if err := cmp.Or(update.upgrade(ctx, desired), update.unfence(ctx)); err != nil {
					return err
				}
			}
		}
		return update.node().RecordUpdate(ctx, desired.Digest())
	})
}

func (m *machinePass) syncFiles(ctx context.Context, config bootstrapv1.KubeadmConfigSpec) error {
	before, err := m.status.Files()
	if err != nil {
		return err
	}
	if before == nil {
		program, err := m.compile(ctx)
		if err != nil {
			return err
		}
		before = node.Digests(program.Files())
	}
	// Any other file is as it was, or the update would have been declined.
	rewritable := inplace.Rewritable(config)
	wanted, err := m.compileFiles(ctx, slices.DeleteFunc(slices.Clone(config.Files), func(f bootstrapv1.File) bool { return !rewritable(path.Join("/", f.Path)) }))
	if err != nil {
		return err
	}
	maps.DeleteFunc(before, func(name, _ string) bool { return !rewritable(name) })
	maps.DeleteFunc(wanted, func(name string, _ []bootstrap.Step) bool { return !rewritable(name) })
	return m.node().SyncFiles(ctx, m.container.ImageID, before, wanted)
}

// compileFiles goes by way of the bootstrap provider's own generator, so that a file is just as a new machine would have it.
func (m *machinePass) compileFiles(ctx context.Context, files []bootstrapv1.File) (map[string][]bootstrap.Step, error) {
	for i, file := range files {
		if source := file.ContentFrom.Secret; file.ContentFrom.IsDefined() {
			secret, err := optional[corev1.Secret](ctx, m.apiReader, m.machine.Namespace, source.Name)
			if err != nil {
				return nil, err
			}
			if secret == nil || secret.Data[source.Key] == nil {
				return nil, fmt.Errorf("%s needs Secret %s, with the key %q", file.Path, source.Name, source.Key)
			}
			files[i].Content = string(secret.Data[source.Key])
		}
	}
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{AdditionalFiles: files})
	if err != nil {
		return nil, err
	}
	program, err := bootstrap.Compile(data, "", m.instance())
	if err != nil {
		return nil, err
	}
	return program.Files(), nil
}

func (m *machinePass) upgrade(ctx context.Context, desired inplace.Machine) error {
	if running, err := m.node().Version(ctx); err != nil || running == desired.Version {
		return err
	}
	// A custom image need not hold the version that its Machine names.
	id, err := container.EnsureImage(ctx, m.engine, m.image())
	if err != nil || id == cmp.Or(m.status.UpgradedTo, m.container.ImageID) {
		return explainPull(err, m.toEdit("spec.customImage"))
	}
	if err := m.fence(ctx); err != nil {
		return err
	}
	if err := m.node().Upgrade(ctx, id, desired.Version, desired.Kubeadm.JoinConfiguration.Patches.Directory); err != nil {
		return stalled("UpdateFailed", "The upgrade to %s failed and will be tried again. %s%s",
			m.image(), m.getRecoveryHint(ctx), m.showable(ctx, err.Error()))
	}
	return nil
}

// toEdit says where a field can be corrected. Cluster API passes on no edit while an update is under way.
func (m *machinePass) toEdit(field string) string {
	if awaitsUpdate(m.machine) {
		return field + " of both this DockerMachine and its template"
	}
	return field
}
