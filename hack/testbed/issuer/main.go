// Command issuer stands in for cert-manager in the test bed, where no registry may be in reach.
// It gives each Certificate a self-signed Secret and injects it where an annotation asks.
// It renews nothing.
package main

import (
	"context"
	"encoding/base64"
	"errors"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

var (
	certificateKind = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"}
	targetKinds     = []schema.GroupVersionKind{
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
	}
)

const injectAnnotation = "cert-manager.io/inject-ca-from"

func main() {
	ctrl.SetLogger(klog.Background())
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		log.Fatal(err)
	}
	controller := ctrl.NewControllerManagedBy(mgr).For(object(certificateKind))
	for _, kind := range targetKinds {
		controller = controller.WatchesMetadata(object(kind), handler.EnqueueRequestsFromMapFunc(certificateOf))
	}
	if err := controller.Complete(issuer{cached: mgr.GetClient(), live: mgr.GetAPIReader()}); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func object(kind schema.GroupVersionKind) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	return u
}

func certificateOf(_ context.Context, target client.Object) []ctrl.Request {
	namespace, name, found := strings.Cut(target.GetAnnotations()[injectAnnotation], "/")
	if !found {
		return nil
	}
	return []ctrl.Request{{Namespace: namespace, Name: name}}
}

type issuer struct {
	cached client.Client
	live   client.Reader
}

func (i issuer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	certificate := object(certificateKind)
	if err := i.live.Get(ctx, request.NamespacedName, certificate); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	chain, err := i.issue(ctx, certificate)
	if err != nil {
		return ctrl.Result{}, err
	}
	var errs []error
	for _, kind := range targetKinds {
		targets := &metav1.PartialObjectMetadataList{}
		targets.SetGroupVersionKind(kind)
		errs = append(errs, i.cached.List(ctx, targets))
		for _, target := range targets.Items {
			if target.Annotations[injectAnnotation] == request.String() {
				errs = append(errs, i.inject(ctx, kind, target.Name, chain))
			}
		}
	}
	return ctrl.Result{}, errors.Join(errs...)
}

func (i issuer) issue(ctx context.Context, certificate *unstructured.Unstructured) ([]byte, error) {
	name, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	hosts, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secret := &corev1.Secret{Namespace: certificate.GetNamespace(), Name: name}
	if err := i.live.Get(ctx, client.ObjectKeyFromObject(secret), secret); !apierrors.IsNotFound(err) {
		return secret.Data[corev1.TLSCertKey], err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, hosts)
	if err != nil {
		return nil, err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, "ca.crt": chain}
	return chain, i.cached.Create(ctx, secret)
}

func (i issuer) inject(ctx context.Context, kind schema.GroupVersionKind, name string, chain []byte) error {
	target := object(kind)
	if err := i.live.Get(ctx, client.ObjectKey{Name: name}, target); err != nil {
		return err
	}
	webhooks, _ := target.Object["webhooks"].([]any)
	if conversion, found, _ := unstructured.NestedFieldNoCopy(target.Object, "spec", "conversion", "webhook"); found {
		webhooks = []any{conversion}
	}
	bundle, changed := base64.StdEncoding.EncodeToString(chain), false
	for _, webhook := range webhooks {
		config := webhook.(map[string]any)["clientConfig"].(map[string]any)
		changed = changed || config["caBundle"] != bundle
		config["caBundle"] = bundle
	}
	if !changed {
		return nil
	}
	return i.cached.Update(ctx, target)
}
