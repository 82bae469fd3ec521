package controllers

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/fields"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kubeadmconfigs,verbs=patch

// followConfig gets an edit to a pool's KubeadmConfig into its bootstrap data. The bootstrap provider
// writes that only with a new token, which may be ten minutes away or, if no member has joined,
// never. It makes one at once if it finds the old one gone.
func (p *poolPass) followConfig(ctx context.Context) error {
	source := p.pool.Spec.Template.Spec.Bootstrap
	if source.ConfigRef.Kind != "KubeadmConfig" || source.DataSecretName == nil {
		return nil
	}
	config, err := optional[bootstrapv1.KubeadmConfig](ctx, p.apiReader, p.pool.Namespace, source.ConfigRef.Name)
	if config == nil {
		return err
	}
	tokenID, _, hasToken := strings.Cut(config.Spec.JoinConfiguration.Discovery.BootstrapToken.Token, ".")
	edited := config.Spec.DeepCopy()
	edited.JoinConfiguration.Discovery.BootstrapToken = bootstrapv1.BootstrapTokenDiscovery{}
	seen, now := &p.dockerPool.Status.BootstrapConfig, config.Name+"@"+fields.Digest(edited)

	stale := ""
	if hasToken && (config.Annotations[infrav1.WakeAnnotation] == tokenID || (strings.HasPrefix(*seen, config.Name+"@") && *seen != now)) {
		stale = tokenID
		workload, err := p.Workloads.GetClient(ctx, client.ObjectKey{Namespace: p.pool.Namespace, Name: p.pool.Spec.ClusterName})
		if err == nil {
			err = workload.Delete(ctx, &corev1.Secret{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + tokenID})
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("withdrawing the pool's bootstrap token: %w", err)
		}
	}
	if err := p.annotateToWake(ctx, config, stale); err != nil {
		return err
	}
	if *seen = now; stale != "" {
		return waiting("WaitingForBootstrapData", "Waiting for the edit to KubeadmConfig %s to reach the bootstrap data", config.Name).retry(time.Second)
	}
	return nil
}
