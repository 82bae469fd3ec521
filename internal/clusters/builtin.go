package clusters

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/hints"
	"github.com/capdock/capdock/internal/manifest"
	"github.com/capdock/capdock/templates"
)

// DefaultKubernetesVersion is that of a new cluster.
const DefaultKubernetesVersion = "v1.34.3"

// classNamespace keeps the built-in class from overwriting a user's of the same name.
const classNamespace = "capdock-system"

// Shape is what was asked of a cluster. What is nil or empty stays as it is, or is the default in a new cluster.
type Shape struct {
	ControlPlanes *int32
	Workers       *int32
	Kubernetes    string
	// IPFamily is a key of IPFamilies.
	IPFamily string
	// Remediation turns the health checks of templates.ClusterWithRemediation on or off.
	Remediation *bool
	Settings    Settings
	// IfNew are settings that only a new cluster gets.
	IfNew Settings
}

// IPFamilies has the ranges of each choice, as the template's variables.
var IPFamilies = map[string]map[string]string{
	"ipv4": {"POD_CIDR": `["10.244.0.0/16"]`, "SERVICE_CIDR": `["10.96.0.0/16"]`},
	"ipv6": {"POD_CIDR": `["fd00:10:244::/56"]`, "SERVICE_CIDR": `["fd00:10:96::/112"]`},
	"dual": {"POD_CIDR": `["10.244.0.0/16", "fd00:10:244::/56"]`, "SERVICE_CIDR": `["10.96.0.0/16", "fd00:10:96::/112"]`},
}

// Variables returns the values that clusterctl gives a template. What the shape sets comes
// first, then the environment, then the defaults.
func (s Shape) Variables(key client.ObjectKey, environment manifest.Variables) manifest.Variables {
	set := map[string]string{"CLUSTER_NAME": key.Name, "NAMESPACE": key.Namespace, "KUBERNETES_VERSION": s.Kubernetes}
	maps.Copy(set, IPFamilies[s.IPFamily])
	for name, count := range map[string]*int32{"CONTROL_PLANE_MACHINE_COUNT": s.ControlPlanes, "WORKER_MACHINE_COUNT": s.Workers} {
		if count != nil {
			set[name] = fmt.Sprint(*count)
		}
	}
	defaults := map[string]string{
		"CLUSTER_NAME": DefaultName, "KUBERNETES_VERSION": DefaultKubernetesVersion, "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1",
	}
	return func(name string) (string, bool) {
		if set[name] != "" {
			return set[name], true
		}
		if value, found := environment(name); found {
			return value, true
		}
		value, found := defaults[name]
		return value, found
	}
}

// DefaultName is that of a cluster that is given none.
const DefaultName = "dev"

func noVariables(string) (string, bool) { return "", false }

func (c *Client) applyBuiltInClass(ctx context.Context) error {
	class, err := manifest.Read(bytes.NewReader(templates.Class), noVariables)
	if err != nil {
		return err
	}
	if err := c.ApplyAll(ctx, classNamespace, manifest.Objects(class)); err != nil {
		return fmt.Errorf("applying the built-in ClusterClass: %w", err)
	}
	return nil
}

// UpdateBuiltInClass replaces the built-in class of an earlier release, if the cluster uses it.
func (c *Client) UpdateBuiltInClass(ctx context.Context, key client.ObjectKey) error {
	cluster := &clusterv1.Cluster{}
	if err := c.Get(ctx, key, cluster); err != nil || cluster.Spec.Topology.ClassRef.Namespace != classNamespace {
		return err
	}
	return c.applyBuiltInClass(ctx)
}

// EnsureBuiltIn creates a Cluster of the built-in class, or brings an existing one to the shape.
func (c *Client) EnsureBuiltIn(ctx context.Context, key client.ObjectKey, shape Shape) error {
	if err := c.applyBuiltInClass(ctx); err != nil {
		return err
	}
	fresh, err := shape.newCluster(key)
	if err != nil {
		return err
	}
	downCommand := hints.Cluster{Namespace: key.Namespace, Name: key.Name}.FormatCommand("down")
	return retry.RetryOnConflict(pastStatusWrites, func() error {
		cluster := &clusterv1.Cluster{}
		switch err := c.Get(ctx, key, cluster); {
		case apierrors.IsNotFound(err):
			return c.createBuiltIn(ctx, fresh, shape)
		case err != nil:
			return err
		case !cluster.DeletionTimestamp.IsZero():
			return fmt.Errorf("cluster %s is being deleted; let %s finish first", key.Name, downCommand)
		case reflect.DeepEqual(shape, Shape{IfNew: shape.IfNew}):
			return nil
		case cluster.Spec.Topology.ClassRef.Namespace != classNamespace || len(cluster.Spec.Topology.Workers.MachineDeployments) == 0:
			return fmt.Errorf("cluster %s was made from other manifests; change it with -f", key.Name)
		case shape.IPFamily != "" && !reflect.DeepEqual(cluster.Spec.ClusterNetwork.Pods, fresh.Spec.ClusterNetwork.Pods):
			return fmt.Errorf("cluster %s has another IP family, which cannot be changed; use another name, or first delete it with %s", key.Name, downCommand)
		}
		before := cluster.DeepCopy()
		shape.applyTo(&cluster.Spec.Topology)
		if shape.Remediation != nil {
			cluster.Spec.Topology.ControlPlane.HealthCheck = fresh.Spec.Topology.ControlPlane.HealthCheck
			cluster.Spec.Topology.Workers.MachineDeployments[0].HealthCheck = fresh.Spec.Topology.Workers.MachineDeployments[0].HealthCheck
		}
		if !bytes.Equal(variable(&before.Spec.Topology, "dockerNetwork"), variable(&cluster.Spec.Topology, "dockerNetwork")) {
			return fmt.Errorf("cluster %s is on another network, which cannot be changed; use another name, or first delete it with %s", key.Name, downCommand)
		}
		if err := c.saveSecrets(ctx, cluster, shape.Settings); err != nil {
			return err
		}
		return c.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

func (s Shape) newCluster(key client.ObjectKey) (*clusterv1.Cluster, error) {
	template := templates.ClusterOfClass
	if ptr.Deref(s.Remediation, false) {
		template = templates.ClusterWithRemediation
	}
	objects, err := manifest.Read(bytes.NewReader(template), Shape{IPFamily: s.IPFamily}.Variables(client.ObjectKey{}, noVariables))
	if err != nil {
		return nil, err
	}
	cluster := &clusterv1.Cluster{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, cluster); err != nil {
		return nil, err
	}
	cluster.Namespace, cluster.Name, cluster.Spec.Topology.ClassRef.Namespace = key.Namespace, key.Name, classNamespace
	s.IfNew.applyTo(&cluster.Spec.Topology)
	s.applyTo(&cluster.Spec.Topology)
	return cluster, nil
}

func (c *Client) createBuiltIn(ctx context.Context, cluster *clusterv1.Cluster, shape Shape) error {
	if err := c.ensureNamespace(ctx, cluster.Namespace); err != nil {
		return err
	}
	// Applied, because the API server holds up a plain creation for 2 s while the kind is new.
	// An owner of its own keeps a later "up -f" from pruning these fields.
	applied := manifest.Untyped(cluster, cluster.GroupVersionKind())
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("capdock-create")); err != nil {
		return err
	}
	cluster.UID = applied.GetUID()
	return errors.Join(c.saveSecrets(ctx, cluster, shape.IfNew), c.saveSecrets(ctx, cluster, shape.Settings))
}

func (s Shape) applyTo(topology *clusterv1.Topology) {
	topology.Version = cmp.Or(s.Kubernetes, topology.Version)
	topology.ControlPlane.Replicas = cmp.Or(s.ControlPlanes, topology.ControlPlane.Replicas)
	workers := &topology.Workers.MachineDeployments[0]
	workers.Replicas = cmp.Or(s.Workers, workers.Replicas)
	if s.Workers != nil && *s.Workers == 0 {
		setVariable(topology, "untaintControlPlane", true)
	}
	s.Settings.applyTo(topology)
}
