package plan

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conversion"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/bootstrap"
)

// Change is a field that differs. Was and Is are JSON without secrets, and empty where the field is absent.
type Change struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
	Was  string `json:"was,omitempty"`
	Is   string `json:"is,omitempty"`
}

// Redact removes what looks like a credential.
var Redact = (&bootstrap.Program{}).Redact

// diff compares two objects' labels, annotations and spec. Either may be nil.
func diff(before, after *unstructured.Unstructured) []Change {
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return []Change{{Kind: after.GetKind(), Is: "added"}}
	case after == nil:
		return []Change{{Kind: before.GetKind(), Was: "there"}}
	}
	was, is := comparedParts(before), comparedParts(after)
	if reflect.DeepEqual(was, is) {
		return nil
	}
	collector := &changeCollector{kind: after.GetKind()}
	cmp.Equal(was, is, cmp.Reporter(collector))
	return collector.changes
}

func comparedParts(object *unstructured.Unstructured) map[string]any {
	metadata := map[string]any{}
	for name, values := range map[string]map[string]string{"labels": object.GetLabels(), "annotations": object.GetAnnotations()} {
		for _, bookkeeping := range []string{conversion.DataAnnotation, infrav1.LoadBalancerAddressAnnotation, clusterv1.TemplateClonedFromGroupKindAnnotation} {
			delete(values, bookkeeping)
		}
		kept := map[string]any{}
		for key, value := range values {
			kept[key] = value
		}
		metadata[name] = kept
	}
	return map[string]any{"metadata": metadata, "spec": object.Object["spec"]}
}

type changeCollector struct {
	kind    string
	path    cmp.Path
	changes []Change
}

func (c *changeCollector) PushStep(step cmp.PathStep) { c.path = append(c.path, step) }
func (c *changeCollector) PopStep()                   { c.path = c.path[:len(c.path)-1] }

func (c *changeCollector) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	var path, key string
	for i, step := range c.path {
		switch step := step.(type) {
		case cmp.MapIndex:
			parent, _ := c.path[i-1].Values()
			path, key = path+"."+step.Key().String(), keyOf(parent.Interface().(map[string]any), step.Key().String())
		case cmp.SliceIndex:
			was, is := step.SplitKeys()
			path += fmt.Sprintf("[%d]", max(was, is))
		}
	}
	was, is := c.path.Last().Values()
	c.changes = append(c.changes, Change{Kind: c.kind, Path: strings.TrimPrefix(path, "."), Was: show(key, was), Is: show(key, is)})
}

// A file's content may be anything.
var secretKey = regexp.MustCompile(`(?i)^(content|additionalConfig|.*userData|passwd|.*password|.*token|.*secret|.*key)$`)

func show(key string, value reflect.Value) string {
	if !value.IsValid() {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(withoutSecrets(key, value.Interface()))
	return strings.TrimSpace(text.String())
}

func withoutSecrets(key string, value any) any {
	switch value := value.(type) {
	case string:
		if secretKey.MatchString(key) {
			return fmt.Sprintf("[%d bytes]", len(value))
		}
		return Redact(value)
	case []any:
		items := slices.Clone(value)
		for i, item := range items {
			items[i] = withoutSecrets(key, item)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			fields[name] = withoutSecrets(keyOf(value, name), field)
		}
		return fields
	}
	return value
}

// keyOf returns the name by which a field is judged: for the value of a name-value pair, that name.
func keyOf(parent map[string]any, field string) string {
	if field == "value" {
		return nameOf(parent)
	}
	return field
}
