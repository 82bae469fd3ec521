package controllers

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// newReplacementJournal returns the ConfigMap that holds an object between its deletion and its creation.
func newReplacementJournal() *corev1.ConfigMap {
	return &corev1.ConfigMap{Namespace: metav1.NamespaceSystem, Name: "capdock-storage-migration"}
}

// replaceObject changes an immutable field by deleting the object and creating it again. It does nothing if the object
// has changed since it was read. If it is interrupted, finishReplacement completes it.
func replaceObject(ctx context.Context, workload client.Client, object client.Object) error {
	kind, err := workload.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	content, err := json.Marshal(object)
	if err != nil {
		return err
	}
	journal := newReplacementJournal()
	journal.Data = map[string]string{"object": string(content)}
	if err := workload.Create(ctx, journal); err != nil {
		return fmt.Errorf("creating ConfigMap %s: %w", journal.Name, err)
	}
	return finishReplacement(ctx, workload)
}

func finishReplacement(ctx context.Context, workload client.Client) error {
	journal := newReplacementJournal()
	if err := workload.Get(ctx, client.ObjectKeyFromObject(journal), journal); err != nil {
		return client.IgnoreNotFound(err)
	}
	// It has the UID and the resource version of the object that it replaces.
	desired := &unstructured.Unstructured{}
	if err := desired.UnmarshalJSON([]byte(journal.Data["object"])); err != nil {
		return fmt.Errorf("reading ConfigMap %s: %w", journal.Name, err)
	}
	if err := deleteAndCreate(ctx, workload, desired); err != nil {
		return fmt.Errorf("replacing %s %s: %w", desired.GetKind(), desired.GetName(), err)
	}
	return workload.Delete(ctx, journal)
}

func deleteAndCreate(ctx context.Context, workload client.Client, desired *unstructured.Unstructured) error {
	current := desired.DeepCopy()
	switch err := workload.Get(ctx, client.ObjectKeyFromObject(desired), current); {
	case apierrors.IsNotFound(err):
	case err != nil || current.GetUID() != desired.GetUID():
		return err
	default:
		if !deleting(current) {
			// After a conflict, the object's update enqueues the cluster again.
			err := workload.Delete(ctx, current, client.Preconditions{ResourceVersion: new(desired.GetResourceVersion())})
			if apierrors.IsConflict(err) {
				return nil
			} else if err != nil {
				return err
			}
		}
		// A finalizer holds a PersistentVolume for as long as it is bound.
		noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		if err := workload.Patch(ctx, current, noFinalizers); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	desired.SetUID("")
	desired.SetResourceVersion("")
	desired.SetManagedFields(nil)
	return workload.Create(ctx, desired)
}
