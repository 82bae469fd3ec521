// Package fields is the one table of what an edit to each field does. Admission, the in-place
// hooks and the API reference all follow it.
package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Change says what an edit to a field does.
type Change string

// The values of Change.
const (
	// Live edits take effect on what is running, and a rollout makes them in place.
	Live Change = "live"
	// Additive lists are live, but only a new machine loses what is taken out of them.
	Additive Change = "live, to add"
	// WithUpgrade fields change only as part of a version upgrade in place.
	WithUpgrade Change = "with an upgrade"
	// SetOnce fields cannot be changed once the controller has put them to use.
	SetOnce Change = "set once"
	// Fixed fields cannot be changed.
	Fixed Change = "fixed"
)

// Table maps every field of a spec, by its dotted path, to what an edit does.
type Table map[string]Change

// Cluster covers a DockerCluster's spec.
var Cluster = Table{
	"controlPlaneEndpoint.host":                   SetOnce,
	"controlPlaneEndpoint.port":                   SetOnce,
	"failureDomains":                              Live,
	"loadBalancer.additionalPorts":                Live,
	"loadBalancer.customHAProxyConfigTemplateRef": Live,
	"loadBalancer.hostPort":                       SetOnce,
	"loadBalancer.imageRepository":                Live,
	"loadBalancer.imageTag":                       Live,
	"network.name":                                SetOnce,
	"network.pods":                                Fixed,
	"engines":                                     Live,
	"outages":                                     Live,
	"publishedPorts":                              Live,
	"registries.caSecret":                         Live,
	"registries.credentialsSecret":                Live,
	"registries.local.hostPort":                   Live,
	"registries.local.image":                      Live,
	"registries.mirrors":                          Live,
	"registries.proxySecret":                      Live,
	"untaintControlPlane":                         Live,
	"serviceLoadBalancers":                        Live,
}

// Machine covers a DockerMachine's spec.
var Machine = Table{
	"bootstrapTimeout": Fixed,
	"customImage":      WithUpgrade,
	"extraMounts":      Fixed,
	"portMappings":     Fixed,
	"preLoadImages":    Additive,
	"providerID":       SetOnce,
	"resources.cpu":    Live,
	"resources.memory": Live,
	"versionUpgrade":   Live,
}

// Edit is a field that differs between two specs.
type Edit struct {
	Path   string
	Change Change
	// Was and Is are its values, as JSON has them.
	Was, Is any
}

// Edits returns the differences between two specs, which are pointers to API types, in the order of their paths.
func (t Table) Edits(before, after any) (edits []Edit) {
	content := func(spec any) map[string]any {
		converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
		utilruntime.Must(err)
		return converted
	}
	old, updated := content(before), content(after)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		was, _, _ := unstructured.NestedFieldNoCopy(old, strings.Split(name, ".")...)
		is, _, _ := unstructured.NestedFieldNoCopy(updated, strings.Split(name, ".")...)
		if !reflect.DeepEqual(was, is) {
			edits = append(edits, Edit{Path: name, Change: t[name], Was: was, Is: is})
		}
	}
	return edits
}

// OnlyAdds reports whether a list has kept all its entries.
func (e Edit) OnlyAdds() bool {
	was, _ := e.Was.([]any)
	is, _ := e.Is.([]any)
	return !slices.ContainsFunc(was, func(entry any) bool { return !slices.Contains(is, entry) })
}
