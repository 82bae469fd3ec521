package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
)

// GetWorkloadWarnings names the objects that have no effect in the embedded management cluster, which has no nodes.
func GetWorkloadWarnings(objects []*unstructured.Unstructured) (warnings []string) {
	groups := []string{"apps", "batch", "autoscaling", "networking.k8s.io", "policy", "storage.k8s.io"}
	coreKinds := []string{"Pod", "ReplicationController", "Service", "PersistentVolume", "PersistentVolumeClaim"}
	for _, object := range objects {
		if kind := object.GroupVersionKind(); slices.Contains(groups, kind.Group) || (kind.Group == "" && slices.Contains(coreKinds, kind.Kind)) {
			warnings = append(warnings, fmt.Sprintf(`%s %q is applied to the embedded management cluster, where nothing runs it; `+
				`apply it to your cluster with kubectl, or with a ClusterResourceSet`, kind.Kind, object.GetName()))
		}
	}
	return warnings
}

// GetOmissionWarnings names the cluster's objects that an earlier "up -f" applied and that the manifests no longer have.
func (c Cluster) GetOmissionWarnings(ctx context.Context, management client.Reader) (warnings []string, err error) {
	for _, kind := range []string{"MachineDeployment", "MachinePool", "MachineHealthCheck", "Machine"} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
		if err := management.List(ctx, list, client.InNamespace(c.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: c.GetName()}); err != nil {
			return nil, fmt.Errorf("listing the %ss of cluster %s: %w", kind, c.GetName(), err)
		}
		for _, item := range list.Items {
			wasApplied := slices.ContainsFunc(item.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
				return entry.Manager == clusters.FieldOwner && entry.Operation == metav1.ManagedFieldsOperationApply
			})
			if wasApplied && item.DeletionTimestamp == nil && !slices.ContainsFunc(c.objects, func(object *unstructured.Unstructured) bool {
				return object.GetKind() == kind && client.ObjectKeyFromObject(object) == client.ObjectKeyFromObject(&item)
			}) {
				warnings = append(warnings, fmt.Sprintf(`%s %s of cluster %s is not in the manifests, and is kept. `+
					`To remove it, run "kubectl delete %s %[2]s -n %[5]s" with the kubeconfig of "capdock kubeconfig --management"`,
					kind, item.Name, c.GetName(), strings.ToLower(kind), item.Namespace))
			}
		}
	}
	return warnings, nil
}
