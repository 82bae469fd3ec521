//go:build e2e

package upstream

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/test/e2e"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// keepClusterID has the class give the next DockerCluster this one's id. Containers are found
// by id and never by name, so that is how one asks for them to be adopted.
func keepClusterID(ctx context.Context, proxy framework.ClusterProxy, cluster *clusterv1.Cluster, objects e2e.ClusterObjects) error {
	annotations := objects.InfrastructureCluster.GetAnnotations()
	template := &infrav1.DockerClusterTemplate{
		Namespace: cluster.Namespace,
		Name:      annotations[clusterv1.TemplateClonedFromNameAnnotation],
	}
	patch := fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`,
		infrav1.ClusterIDAnnotation, annotations[infrav1.ClusterIDAnnotation])
	return proxy.GetClient().Patch(ctx, template, client.RawPatch(types.MergePatchType, patch))
}

// withoutOurAnnotations leaves the metadata that Cluster API propagates, which a spec compares exactly.
func withoutOurAnnotations(object client.Object) clusterv1.ObjectMeta {
	annotations := maps.Clone(object.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, "capdock.io/") })
	return clusterv1.ObjectMeta{Labels: object.GetLabels(), Annotations: annotations}
}

// deletionPhase is the objects of a kind, which the spec holds back, and the kinds that wait for them.
// If there are any of those, only objects that one of them owns are in the phase.
func deletionPhase(heldKind string, ownerKinds ...string) e2e.ClusterDeletionPhase {
	held := func(object corev1.ObjectReference, owners []metav1.OwnerReference) bool {
		return object.Kind == heldKind && (len(ownerKinds) == 0 ||
			slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return slices.Contains(ownerKinds, owner.Kind) }))
	}
	return e2e.ClusterDeletionPhase{
		BlockingObjectFilter: held,
		ObjectFilter: func(object corev1.ObjectReference, owners []metav1.OwnerReference) bool {
			return held(object, owners) || slices.Contains(ownerKinds, object.Kind)
		},
	}
}
