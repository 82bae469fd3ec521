// Package verify makes throwaway clusters from a ClusterClass, on real nodes, and checks that they work.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/plan"
	"github.com/capdock/capdock/pkg/container"
)

// Verifier checks subjects on a management cluster, each in a new namespace.
type Verifier struct {
	Management *clusters.Client
	Engine     container.Engine
	// AwaitReady and Remove do what "capdock up" and "capdock down" do.
	AwaitReady func(context.Context, client.ObjectKey) (clusters.Cluster, error)
	Remove     func(context.Context, client.ObjectKey) error
	// Bundle collects a failed cluster's logs, and returns where they are.
	Bundle func(context.Context, clusters.Cluster) (string, error)
	// Finished is told of each check as it ends.
	Finished func(subject string, check Check)

	// Skip names checks to leave out.
	Skip      []string
	UpgradeTo string
	// Timeout is for each check.
	Timeout time.Duration
	Keep    bool
	// NoInPlace is as for a plan.
	NoInPlace bool
}

// Outcome is how a check ended.
type Outcome string

// The values of Outcome.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Check is one check of one cluster.
type Check struct {
	Name    string
	Outcome Outcome
	// Message says why it failed or was skipped.
	Message string
	Seconds float64
}

// Result is all that was found of a subject.
type Result struct {
	Name, Namespace string
	Checks          []Check
	NotTested       []string
	// Logs is the folder of the support bundle, after a failure.
	Logs string
	// Kept is the name of the cluster, if it is still there.
	Kept string
}

// skip says why a check does not apply.
type skip string

func (s skip) Error() string { return string(s) }

// trial is one subject's run.
type trial struct {
	*Verifier
	Subject
	key client.ObjectKey
}

type step struct {
	name string
	run  func(*trial, context.Context) error
}

var (
	up, network = step{"up", (*trial).comeUp}, step{"network", (*trial).checkNetwork}
	usualSteps  = []step{up, {"settle", (*trial).settle}, network, {"scale", (*trial).scale}, {"remediation", (*trial).remediate}, {"upgrade", (*trial).upgrade}}
	changeSteps = []step{up, {"change", (*trial).change}, network}
)

// Skippable are the names that Skip may have.
func Skippable() (names []string) {
	for _, s := range usualSteps[1:] {
		names = append(names, s.name)
	}
	return names
}

// Verify removes the cluster however it ends, even if ctx has.
func (v *Verifier) Verify(ctx context.Context, subject Subject) Result {
	t := &trial{v, subject, client.ObjectKey{Namespace: "verify-" + rand.String(6), Name: subject.Objects[len(subject.Objects)-1].GetName()}}
	result := Result{Name: subject.Name, Namespace: t.key.Namespace}
	var blocked error
	steps := usualSteps
	if subject.Changed != nil {
		steps = changeSteps
	}
	for _, s := range steps {
		reason := blocked
		if slices.Contains(v.Skip, s.name) {
			reason = skip("--skip names it")
		}
		check := t.check(ctx, s, reason)
		if result.Checks = append(result.Checks, check); check.Outcome == Failed {
			blocked = skip("an earlier check failed")
		}
	}
	if cluster, err := v.Management.ObserveOne(ctx, t.key); blocked != nil && err == nil {
		if result.Logs, err = v.Bundle(ctx, cluster); err != nil {
			result.Logs = "incomplete: " + err.Error()
		}
	}
	result.NotTested = t.NotTested
	var kept error
	if v.Keep {
		result.Kept, kept = t.key.Name, skip("--keep was given")
	}
	result.Checks = append(result.Checks, t.check(context.WithoutCancel(ctx), step{"delete", (*trial).remove}, kept))
	return result
}

func (t *trial) check(ctx context.Context, s step, err error) Check {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	began := time.Now()
	if err == nil {
		err = s.run(t, ctx)
	}
	check := Check{Name: s.name, Outcome: Passed, Seconds: time.Since(began).Seconds()}
	if err != nil {
		check.Outcome, check.Message = Failed, plan.Redact(err.Error())
	}
	if _, skipped := errors.AsType[skip](err); skipped {
		check.Outcome = Skipped
	}
	t.Finished(t.Name, check)
	return check
}

func (t *trial) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	var copies []*unstructured.Unstructured
	for _, object := range objects {
		copies = append(copies, object.DeepCopy())
	}
	return t.Management.ApplyAll(ctx, t.key.Namespace, copies)
}

func (t *trial) comeUp(ctx context.Context) error {
	if err := t.apply(ctx, t.Objects); err != nil {
		return err
	}
	cluster, err := t.AwaitReady(ctx, t.key)
	switch {
	case err != nil:
	case cluster.Reason == clusters.NoSchedulableNode:
		t.NotTested = append(slices.Clone(t.NotTested), "a pod without tolerations, because every node is tainted")
	case cluster.Reason == clusters.WaitingForServiceProxy:
		return errors.New("the nodes have joined, and Services do not work; keep kube-proxy, or give a ClusterResourceSet that installs a replacement")
	case cluster.Reason == clusters.WaitingForCNI:
		return errors.New("the nodes have joined, and have no CNI; give a ClusterResourceSet that installs one, or use the built-in pod network")
	}
	return err
}

func (t *trial) remove(ctx context.Context) error {
	if err := t.Remove(ctx, t.key); err != nil {
		return err
	}
	ours := container.Labels{identity.NamespaceLabel: t.key.Namespace}
	containers, listErr := t.Engine.List(ctx, ours)
	volumes, err := t.Engine.Volumes(ctx, ours)
	if len(containers)+len(volumes) > 0 {
		return fmt.Errorf(`%d containers and %d volumes are left; see "capdock prune"`, len(containers), len(volumes))
	}
	return cmp.Or(listErr, err, client.IgnoreNotFound(t.Management.Delete(ctx, &corev1.Namespace{Name: t.key.Namespace})))
}
