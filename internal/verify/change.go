package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/manifest"
	"github.com/capdock/capdock/internal/plan"
)

// Machines are a cluster's, by name.
type Machines map[string]Machine

// Machine is what a change can do to one.
type Machine struct {
	// Group is the title that a plan gives its group.
	Group string
	// Update names its last update in place.
	Update   string
	Outdated bool
}

// Observe reads a cluster's machines.
func Observe(ctx context.Context, c client.Reader, cluster client.ObjectKey) (Machines, error) {
	var machines clusterv1.MachineList
	var dockerMachines infrav1.DockerMachineList
	ofCluster := []client.ListOption{client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}}
	if err := errors.Join(c.List(ctx, &machines, ofCluster...), c.List(ctx, &dockerMachines, ofCluster...)); err != nil {
		return nil, err
	}
	updates, found := map[string]string{}, Machines{}
	for _, m := range dockerMachines.Items {
		updates[m.Name] = m.Status.CompletedUpdate
	}
	for _, m := range machines.Items {
		group := plan.Group{Kind: plan.Deployment, Name: m.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel]}
		if util.IsControlPlaneMachine(&m) {
			group = plan.Group{Kind: plan.ControlPlane}
		} else if group.Name == "" {
			group = plan.Group{Kind: plan.Pool, Name: m.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]}
		}
		found[m.Name] = Machine{group.Title(), updates[m.Spec.InfrastructureRef.Name], conditions.IsFalse(&m, clusterv1.MachineUpToDateCondition)}
	}
	return found, nil
}

// effect counts what has happened to a group's machines.
type effect struct{ Machines, Replaced, UpdatedInPlace, Outdated int64 }

func effectOn(group string, before, after Machines) (e effect) {
	var had, kept int64
	for name, was := range before {
		if is, stays := after[name]; was.Group == group {
			had++
			kept += count(stays)
			e.UpdatedInPlace += count(stays && is.Update != was.Update)
			e.Outdated += count(stays && is.Outdated && !was.Outdated)
		}
	}
	for _, is := range after {
		e.Machines += count(is.Group == group)
	}
	e.Replaced = min(had, e.Machines) - kept
	return e
}

func count(condition bool) int64 { return map[bool]int64{true: 1}[condition] }

// Confirm fails if what happened to the machines is not what the plan said.
func Confirm(planned plan.Cluster, before, after Machines) error {
	var errs []error
	for _, group := range planned.Groups {
		got := effectOn(group.Title(), before, after)
		want, stayed := effect{Machines: group.Machines, Replaced: group.Replaced}, effectOn(group.Title(), before, before).Machines
		switch stayed = min(stayed, group.Machines) - group.Replaced; group.Verdict {
		case plan.InPlace:
			want.UpdatedInPlace = stayed
		case plan.OnDelete:
			want.Outdated = stayed
		}
		if group.AtMost {
			want.Replaced, want.UpdatedInPlace = min(got.Replaced, want.Replaced), min(got.UpdatedInPlace, want.UpdatedInPlace)
		}
		if got != want && group.Verdict != plan.Unknown {
			errs = append(errs, fmt.Errorf("%s was to be %s, %+v, but has %+v", group.Title(), group.Verdict, want, got))
		}
	}
	return errors.Join(errs...)
}

func documents(objects []*unstructured.Unstructured) (all []manifest.Document) {
	for _, object := range objects {
		all = append(all, manifest.Document{Unstructured: object.DeepCopy()})
	}
	return all
}

// change plans what is run here, which after a swap is less than the files ask for.
func (t *trial) change(ctx context.Context) error {
	planned, err := plan.Make(ctx, plan.Options{Old: documents(t.Objects), New: documents(t.Changed), Namespace: t.key.Namespace, NoInPlace: t.NoInPlace})
	if err != nil {
		return err
	}
	before, err := Observe(ctx, t.Management, t.key)
	if err == nil {
		err = t.apply(ctx, t.Changed)
	}
	if err == nil {
		err = t.awaitRest(ctx)
	}
	if err != nil {
		return err
	}
	after, err := Observe(ctx, t.Management, t.key)
	if err != nil {
		return err
	}
	return Confirm(planned.Clusters[slices.IndexFunc(planned.Clusters, func(c plan.Cluster) bool { return !c.Example })], before, after)
}

// awaitRest allows for a rollout that begins only after the cluster was seen to be ready.
func (t *trial) awaitRest(ctx context.Context) error {
	if _, err := t.AwaitReady(ctx, t.key); err != nil {
		return err
	}
	if err := t.awaitQuiet(ctx); err != nil {
		return err
	}
	_, err := t.AwaitReady(ctx, t.key)
	return err
}
