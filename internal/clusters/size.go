package clusters

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// CheckSize refuses manifests that ask for more nodes in a cluster than it may have.
func CheckSize(objects []*unstructured.Unstructured) error {
	nodes := map[string]float64{}
	for _, object := range objects {
		cluster, _, _ := unstructured.NestedString(object.Object, "spec", "clusterName")
		cluster = object.GetNamespace() + "/" + cmp.Or(cluster, object.GetName())
		spec, _ := object.Object["spec"].(map[string]any)
		switch kind := object.GetKind(); {
		case kind == "Cluster":
			topology, _ := spec["topology"].(map[string]any)
			workers, _ := topology["workers"].(map[string]any)
			deployments, _ := workers["machineDeployments"].([]any)
			pools, _ := workers["machinePools"].([]any)
			nodes[cluster] += replicas(slices.Concat(deployments, pools, []any{topology["controlPlane"]})...)
		case slices.Contains([]string{"KubeadmControlPlane", "MachineDeployment", "MachineSet", "MachinePool"}, kind):
			nodes[cluster] += replicas(spec)
		}
		if nodes[cluster] > infrav1.MaxNodes {
			return fmt.Errorf("%s %s brings its cluster to %.0f nodes; lower the replicas to %d in all", object.GetKind(), object.GetName(), nodes[cluster], infrav1.MaxNodes)
		}
	}
	return nil
}

func replicas(groups ...any) (sum float64) {
	for _, group := range groups {
		fields, _ := group.(map[string]any)
		count, _, _ := unstructured.NestedNumberAsFloat64(fields, "replicas")
		sum += count
	}
	return sum
}
