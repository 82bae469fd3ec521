package clusters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/printable"
)

// FieldOwner is the field manager of the objects that ApplyAll applies.
const FieldOwner = "capdock"

func is(kind string) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().GroupKind() == clusterv1.GroupVersion.WithKind(kind).GroupKind()
	}
}

// OfKind returns the objects of one of Cluster API's core kinds.
func OfKind(kind string, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return !is(kind)(object) })
}

// ApplyAll applies the objects, in the namespace unless they name their own. Each is tried
// first, so that one bad object leaves the others unapplied.
func (c *Client) ApplyAll(ctx context.Context, namespace string, objects []*unstructured.Unstructured) error {
	namespaces := map[string]bool{}
	for _, object := range objects {
		namespaced, err := c.IsObjectNamespaced(object)
		if err != nil {
			return fmt.Errorf("%s %s: %w", printable.Quote(object.GetKind()), printable.Quote(object.GetName()), err)
		}
		if namespaced {
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
			namespaces[object.GetNamespace()] = true
		}
	}
	for name := range namespaces {
		if err := c.ensureNamespace(ctx, name); err != nil {
			return err
		}
	}

	// Classes and then Clusters go last, so that they find what they refer to. A Cluster whose
	// class comes with it can be checked only against that class.
	clusters, classes := OfKind("Cluster", objects), OfKind("ClusterClass", objects)
	others := append(slices.DeleteFunc(slices.DeleteFunc(slices.Clone(objects), is("Cluster")), is("ClusterClass")), classes...)
	templates := templatesIn(objects)
	markTemplates(classes, templates)
	checked := objects
	if len(classes) > 0 {
		checked = others
	}
	if err := c.check(ctx, checked); err != nil {
		return err
	}
	if err := c.apply(ctx, others); err != nil {
		return err
	}
	woken, err := c.wakeUsers(ctx, templates, classes)
	if err != nil {
		return err
	}
	if len(clusters) > 0 {
		if err := c.awaitClasses(ctx, append(classes, woken...)); err != nil {
			return err
		}
	}
	return c.apply(ctx, clusters)
}

// check returns the first object's problem, in their order.
func (c *Client) check(ctx context.Context, objects []*unstructured.Unstructured) error {
	problems := make([]error, len(objects))
	workqueue.ParallelizeUntil(ctx, 8, len(objects), func(i int) { problems[i] = c.apply(ctx, objects[i:i+1], client.DryRunAll) })
	return cmp.Or(ctx.Err(), cmp.Or(problems...))
}

func (c *Client) apply(ctx context.Context, objects []*unstructured.Unstructured, options ...client.ApplyOption) error {
	options = append(options, client.FieldOwner(FieldOwner), client.ForceOwnership)
	for _, object := range objects {
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), options...); err != nil {
			return fmt.Errorf("%s %s: %w", printable.Quote(object.GetKind()), printable.Quote(object.GetName()), err)
		}
	}
	return nil
}

// topologyDelay covers the topology controller's passes after an edit to a class or a template.
// Nothing in a Cluster's status says that it has seen one.
const topologyDelay = 3 * time.Second

func (c *Client) awaitClasses(ctx context.Context, classes []*unstructured.Unstructured) error {
	var inUse bool
	for _, object := range classes {
		class := &clusterv1.ClusterClass{}
		if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(object), class)
			return class.Status.ObservedGeneration == class.Generation, err
		}); err != nil {
			return fmt.Errorf("ClusterClass %s was not reconciled; check that all its templates exist: %w", object.GetName(), err)
		}
		inUse = inUse || time.Since(class.CreationTimestamp.Time) > topologyDelay
	}
	if inUse {
		select {
		case <-time.After(topologyDelay):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Client) ensureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{Name: name}
	// Looking first serves a user who may not create namespaces.
	if err := c.Get(ctx, client.ObjectKey{Name: name}, namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(c.Create(ctx, namespace))
}
