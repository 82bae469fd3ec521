package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctlconfig "sigs.k8s.io/cluster-api/cmd/clusterctl/config"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/management/kinds"
)

const (
	crdKind = "CustomResourceDefinition"
	// digestAnnotation saves the API server from validating the same large schemas at every start.
	digestAnnotation = "capdock.io/digest"
)

func installAPI(ctx context.Context, config *rest.Config) error {
	objects, err := apiObjects(config.CAData)
	if err != nil {
		return err
	}
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	// The API server is started at the same time as we are.
	if err := retry(ctx, func() error { return install(ctx, c, &objects[0]) }); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range objects {
		group.Go(func() error { return install(ctx, c, &objects[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// The API server makes this namespace a moment after it starts, and the provider is named after it.
	group.Go(func() error {
		return retry(ctx, func() error { return c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &corev1.Namespace{}) })
	})
	for _, object := range objects {
		if object.GetKind() == crdKind {
			group.Go(func() error { return awaitServed(ctx, c, object) })
		}
	}
	return group.Wait()
}

// awaitServed lists a CRD's objects. The API server prepares a kind at its first request, and tells
// a watch that comes before that to wait a second.
func awaitServed(ctx context.Context, c client.Client, crd unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "listKind")
	list := &metav1.PartialObjectMetadataList{}
	version := kinds.Contracts[0]
	if group == clusterctlv1.GroupVersion.Group {
		version = clusterctlv1.GroupVersion.Version
	}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	return retry(ctx, func() error { return c.List(ctx, list, client.Limit(1)) })
}

func retry(ctx context.Context, try func() error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	}); err != nil {
		return errors.Join(last, err)
	}
	return nil
}

func install(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	installed := &metav1.PartialObjectMetadata{}
	installed.SetGroupVersionKind(object.GroupVersionKind())
	switch err := c.Get(ctx, client.ObjectKeyFromObject(object), installed); {
	case apierrors.IsNotFound(err):
		return c.Create(ctx, object)
	case err != nil || installed.Annotations[digestAnnotation] == object.GetAnnotations()[digestAnnotation]:
		return err
	}
	object.SetResourceVersion(installed.ResourceVersion)
	return c.Update(ctx, object)
}

// apiObjects completes the generated manifests, as a provider's kustomization and cert-manager would.
func apiObjects(authority []byte) ([]unstructured.Unstructured, error) {
	manifests, err := kinds.Manifests()
	if err != nil {
		return nil, err
	}
	objects, err := utilyaml.ToUnstructured(manifests)
	if err != nil {
		return nil, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(manifests))
	clientConfig := func(path string) map[string]any {
		return map[string]any{"url": "https://" + management.WebhookHost + ":9443" + path, "caBundle": base64.StdEncoding.EncodeToString(authority)}
	}
	for i := range objects {
		object := &objects[i]
		object.SetAnnotations(map[string]string{digestAnnotation: digest})
		if object.GetKind() != crdKind {
			object.SetName("capdock")
			for _, entry := range object.Object["webhooks"].([]any) {
				webhook := entry.(map[string]any)
				path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
				webhook["clientConfig"] = clientConfig(path)
			}
			continue
		}
		added := kinds.ContractLabels()
		added[clusterctlv1.ClusterctlLabel] = ""
		object.SetLabels(added)
		object.Object["spec"].(map[string]any)["conversion"] = map[string]any{
			"strategy": "Webhook",
			"webhook":  map[string]any{"conversionReviewVersions": []any{"v1"}, "clientConfig": clientConfig("/convert")},
		}
	}
	inventory, err := utilyaml.ToUnstructured(clusterctlconfig.ClusterctlAPIManifest)
	for i := range inventory {
		inventory[i].SetAnnotations(map[string]string{digestAnnotation: digest})
	}
	return append(objects, inventory...), err
}
