// Package preflight finds what cannot work in a user's manifests before anything is created. The provider applies
// the same rules to objects that reach it in another way.
package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/manifest"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/plan"
)

// ValidateName returns an error for a name that Cluster API does not accept for a Cluster.
func ValidateName(name string) error {
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0 {
		return fmt.Errorf("a cluster's name has up to 63 lower-case letters, digits, hyphens and dots, "+
			"and begins and ends with a letter or digit, unlike %q", name)
	}
	return nil
}

// Cluster is a Cluster of the manifests, with as many of its objects as they hold or, by its class, generate.
// The objects are read by field path, because they may be in either API version.
type Cluster struct {
	*unstructured.Unstructured
	infrastructure, controlPlane *unstructured.Unstructured
	// groups are the control plane, the MachineDeployments and the MachinePools.
	groups  []*unstructured.Unstructured
	objects []*unstructured.Unstructured
}

// FindClusters returns the Clusters in documents. namespace is that of objects that name none.
func FindClusters(ctx context.Context, documents []manifest.Document, namespace string) ([]Cluster, error) {
	documents = slices.Clone(documents)
	for index := range documents {
		documents[index].Unstructured = documents[index].DeepCopy()
		documents[index].SetNamespace(cmp.Or(documents[index].GetNamespace(), namespace))
	}
	objects, generated := manifest.Objects(documents), map[[2]string][]*unstructured.Unstructured{}
	if len(clusters.OfKind("ClusterClass", objects)) > 0 {
		// Its findings are left to the management cluster, which may have objects that the files lack.
		result, err := plan.Make(ctx, plan.Options{New: documents, Namespace: namespace, Version: clusters.DefaultKubernetesVersion})
		if err != nil {
			return nil, fmt.Errorf("rendering the ClusterClasses: %w", err)
		}
		for _, cluster := range result.Clusters {
			generated[[2]string{cluster.Namespace, cluster.Name}] = cluster.Objects
		}
	}
	var found []Cluster
	for _, object := range clusters.OfKind("Cluster", objects) {
		own := generated[[2]string{object.GetNamespace(), object.GetName()}]
		c := Cluster{Unstructured: object, objects: slices.Concat(own, objects)}
		c.infrastructure, c.controlPlane = c.resolve(object, "spec.infrastructureRef"), c.resolve(object, "spec.controlPlaneRef")
		for _, candidate := range own {
			switch candidate.GetKind() {
			case "DockerCluster":
				c.infrastructure = candidate
			case "KubeadmControlPlane":
				c.controlPlane = candidate
			}
		}
		for _, candidate := range c.objects {
			isWorkerGroup := slices.Contains([]string{"MachineDeployment", "MachinePool"}, candidate.GetKind()) &&
				candidate.GetNamespace() == c.GetNamespace() && getField[string](candidate, "spec.clusterName") == c.GetName()
			if isWorkerGroup || candidate == c.controlPlane {
				c.groups = append(c.groups, candidate)
			}
		}
		found = append(found, c)
	}
	return found, nil
}

// getField returns the zero value if the object is nil, or the field is missing or has another type.
func getField[T any](object *unstructured.Unstructured, fieldPath string) (value T) {
	if object != nil {
		found, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(fieldPath, ".")...)
		value, _ = found.(T)
	}
	return value
}

// resolve returns the object that the first of the references that is set names, or nil.
func (c Cluster) resolve(from *unstructured.Unstructured, references ...string) *unstructured.Unstructured {
	for _, reference := range references {
		kind, name := getField[string](from, reference+".kind"), getField[string](from, reference+".name")
		for _, object := range c.objects {
			if object.GetKind() == kind && object.GetName() == name && object.GetNamespace() == c.GetNamespace() {
				return object
			}
		}
	}
	return nil
}

func (c Cluster) getCIDRs() network.ClusterCIDRs {
	pods, _, _ := unstructured.NestedStringSlice(c.Object, "spec", "clusterNetwork", "pods", "cidrBlocks")
	services, _, _ := unstructured.NestedStringSlice(c.Object, "spec", "clusterNetwork", "services", "cidrBlocks")
	return network.ClusterCIDRs{Pods: pods, Services: services}
}

// Validate returns the first error that depends only on the manifests.
func (c Cluster) Validate() error {
	if err := ValidateName(c.GetName()); err != nil {
		return fmt.Errorf("metadata.name: %w", err)
	}
	for _, check := range []func() error{c.getCIDRs().Validate, c.checkNodeCount, c.checkMounts} {
		if err := check(); err != nil {
			return fmt.Errorf("cluster %s: %w", c.GetName(), err)
		}
	}
	return nil
}

func getReplicas(group *unstructured.Unstructured) int {
	replicas, found, _ := unstructured.NestedNumberAsFloat64(group.Object, "spec", "replicas")
	if !found {
		return 1
	}
	return int(replicas)
}

func (c Cluster) checkNodeCount() error {
	if getField[string](c.infrastructure, "spec.network.pods") != string(infrav1.PodNetworkBuiltIn) || c.controlPlane == nil {
		return nil
	}
	nodeCount, args := 0, map[string]string{}
	for _, group := range c.groups {
		nodeCount += getReplicas(group)
	}
	// It is a map in v1beta1, and a list in v1beta2.
	const argsPath = "spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs"
	for name, value := range getField[map[string]any](c.controlPlane, argsPath) {
		args[name] = fmt.Sprint(value)
	}
	for _, entry := range getField[[]any](c.controlPlane, argsPath) {
		arg, _ := entry.(map[string]any)
		args[fmt.Sprint(arg["name"])] = fmt.Sprint(arg["value"])
	}
	return c.getCIDRs().CheckNodeCount(nodeCount, args)
}

func (c Cluster) checkMounts() error {
	// Nodes on different engines do not share a host directory.
	if len(getField[[]any](c.infrastructure, "spec.engines")) > 0 {
		return nil
	}
	nodeCounts := map[[2]string]int{}
	for _, group := range c.groups {
		template := c.resolve(group,
			"spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef", "spec.template.spec.infrastructureRef")
		if template == nil {
			continue
		}
		for _, mount := range findMounts(template.Object) {
			key := [2]string{path.Clean(mount.HostPath), path.Clean(mount.ContainerPath)}
			if mount.ReadOnly || !node.IsStateDirectory(mount.ContainerPath) {
				continue
			}
			if nodeCounts[key] += getReplicas(group); nodeCounts[key] > 1 {
				return fmt.Errorf("extraMounts of %s %s mounts %q at %s on %d nodes. That directory holds one node's state; "+
					"remove the mount, or give each node its own hostPath", template.GetKind(), template.GetName(), key[0], key[1], nodeCounts[key])
			}
		}
	}
	return nil
}

// findMounts returns the mounts anywhere in a value, so that those in class variables and patches are found too.
func findMounts(value any) (mounts []infrav1.Mount) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			mounts = append(mounts, findMounts(item)...)
		}
	case map[string]any:
		hostPath, hasHostPath := value["hostPath"].(string)
		if containerPath, ok := value["containerPath"].(string); ok && hasHostPath {
			return []infrav1.Mount{{HostPath: hostPath, ContainerPath: containerPath, ReadOnly: value["readOnly"] == true}}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			mounts = append(mounts, findMounts(value[key])...)
		}
	}
	return mounts
}
