package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kcp "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/desiredstate"

	"github.com/capdock/capdock/internal/inplace"
)

func (p *planner) controlPlaneRollout(ctx context.Context, cluster *clusterv1.Cluster, before, after *group) (r rollout) {
	changes := diff(before.object, after.object)
	p.becauseOfTemplate(&r, before.infrastructure, after.infrastructure)
	if kind := after.object.GetKind(); kind != "KubeadmControlPlane" {
		others := slices.DeleteFunc(under(changes, "spec"), func(c Change) bool { return c.Path == "spec.replicas" })
		return rollout{possible: slices.Concat(others, r.certain, r.possible), notes: []string{"what a " + kind + " does with a change is up to its provider"}}
	}
	r.because(changes, "spec.version")

	was, is := typed[controlplanev1.KubeadmControlPlane](before.object), typed[controlplanev1.KubeadmControlPlane](after.object)
	joined, joinErr := p.outdatedConfig(ctx, cluster, was, is, true)
	first, firstErr := p.outdatedConfig(ctx, cluster, was, is, false)
	if err := errors.Join(joinErr, firstErr); err != nil {
		return rollout{possible: changes, notes: []string{err.Error()}}
	}
	if joined.outdated || first.outdated {
		r.onlyFirst = !joined.outdated && len(r.certain) == 0
		if joined.outdated != first.outdated && len(r.certain) == 0 {
			r.notes, r.atMost = append(r.notes, "the machine that made the cluster and those that joined it are judged apart"), true
		}
		r.because(changes, "spec.kubeadmConfigSpec")
	}
	r.was, r.is = dockerMachine(before.infrastructure, was.Spec.Version, joined.was), dockerMachine(after.infrastructure, is.Spec.Version, joined.is)
	r.firstDiffers = len(inplace.Obstacles(inplace.Machine{Kubeadm: first.was}, inplace.Machine{Kubeadm: first.is})) > 0
	r.becauseOfDate(before, after)
	if is.Spec.Rollout.Before.CertificatesExpiryDays > was.Spec.Rollout.Before.CertificatesExpiryDays {
		r.possible = append(r.possible, under(changes, "spec.rollout.before")...)
		r.notes, r.was = append(r.notes, "machines whose certificates expire within that time are replaced"), nil
	}
	surge := is.Spec.Rollout.Strategy.RollingUpdate.MaxSurge.IntValue()
	r.strategy, r.surges = fmt.Sprint("one at a time, maxSurge ", surge), surge > 0
	return r
}

type configs struct {
	was, is  *bootstrapv1.KubeadmConfigSpec
	outdated bool
}

// outdatedConfig makes a machine as the old control plane would, and has the new one's own code judge its bootstrap config.
func (p *planner) outdatedConfig(ctx context.Context, cluster *clusterv1.Cluster, was, is *controlplanev1.KubeadmControlPlane, joined bool) (configs, error) {
	machine, err := desiredstate.ComputeDesiredMachine(was, cluster, "", nil)
	if err != nil {
		return configs{}, err
	}
	config, err := desiredstate.ComputeDesiredKubeadmConfig(was, cluster, joined, machine.Name, nil)
	if err != nil {
		return configs{}, err
	}
	// The version and the date are judged elsewhere.
	is = is.DeepCopy()
	is.Spec.Rollout, machine.Spec.Version, machine.Spec.Bootstrap.ConfigRef.Name = controlplanev1.KubeadmControlPlaneRolloutSpec{}, is.Spec.Version, config.Name
	upToDate, result, err := kcp.UpToDate(ctx, p.store, cluster, machine, is, new(metav1.Now()), nil, map[string]*bootstrapv1.KubeadmConfig{machine.Name: config})
	if err != nil {
		return configs{}, err
	}
	desired, current := kcp.PrepareKubeadmConfigsForDiff(result.DesiredKubeadmConfig, result.CurrentKubeadmConfig, true)
	return configs{&current.Spec, &desired.Spec, !upToDate}, nil
}
