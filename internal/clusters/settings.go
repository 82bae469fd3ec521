package clusters

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// Settings are values for the built-in class's variables, with the Secrets that they name.
type Settings struct {
	// values are by a variable's name, or by "variable.field". Nil takes one away.
	values  map[string]any
	secrets map[string]map[string][]byte
}

// Set gives a variable, or "variable.field", a value. Nil takes it away.
func (s *Settings) Set(name string, value any) {
	if s.values == nil {
		s.values = map[string]any{}
	}
	s.values[name] = value
}

// AddSecret returns the name of a Secret that will hold the data, and go with the cluster.
func (s *Settings) AddSecret(cluster, purpose string, data map[string][]byte) string {
	if s.secrets == nil {
		s.secrets = map[string]map[string][]byte{}
	}
	name := cluster + "-capdock-" + purpose
	s.secrets[name] = data
	return name
}

func (s Settings) applyTo(topology *clusterv1.Topology) {
	for _, path := range slices.Sorted(maps.Keys(s.values)) {
		value := s.values[path]
		name, field, isField := strings.Cut(path, ".")
		if isField {
			fields := map[string]any{}
			// A variable that is not there yet starts empty.
			_ = json.Unmarshal(variable(topology, name), &fields)
			if fields[field] = value; value == nil {
				delete(fields, field)
			}
			if value = nil; len(fields) > 0 {
				value = fields
			}
		}
		setVariable(topology, name, value)
	}
}

func variable(topology *clusterv1.Topology, name string) []byte {
	for _, v := range topology.Variables {
		if v.Name == name {
			return v.Value.Raw
		}
	}
	return nil
}

func setVariable(topology *clusterv1.Topology, name string, value any) {
	encoded, _ := json.Marshal(value)
	wanted := clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: encoded}}
	switch i := slices.IndexFunc(topology.Variables, func(v clusterv1.ClusterVariable) bool { return v.Name == name }); {
	case value == nil && i >= 0:
		topology.Variables = slices.Delete(topology.Variables, i, i+1)
	case i >= 0:
		topology.Variables[i] = wanted
	case value != nil:
		topology.Variables = append(topology.Variables, wanted)
	}
}

// saveSecrets is not interrupted, since the Cluster names them by now.
func (c *Client) saveSecrets(ctx context.Context, cluster *clusterv1.Cluster, s Settings) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	edited := false
	for name, data := range s.secrets {
		secret := &corev1.Secret{Namespace: cluster.Namespace, Name: name}
		result, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
			secret.Data = data
			return controllerutil.SetOwnerReference(cluster, secret, c.Scheme())
		})
		if err != nil {
			return err
		}
		edited = edited || result == controllerutil.OperationResultUpdated
	}
	if !edited || cluster.Spec.InfrastructureRef.Name == "" {
		return nil
	}
	// The provider would otherwise take up to a minute to look.
	news, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]any{infrav1.WakeAnnotation: time.Now()}}})
	return c.Patch(ctx, dockerClusterOf(cluster), client.RawPatch(types.MergePatchType, news))
}

// dockerClusterOf returns only its name.
func dockerClusterOf(cluster *clusterv1.Cluster) *infrav1.DockerCluster {
	return &infrav1.DockerCluster{Namespace: cluster.Namespace, Name: cluster.Spec.InfrastructureRef.Name}
}
