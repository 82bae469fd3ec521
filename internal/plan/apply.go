package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capdock/capdock/internal/manifest"
)

// apply stores the documents that are admitted, as "kubectl apply" would until no more are, and returns the others.
func (p *planner) apply(ctx context.Context, documents []manifest.Document, check bool) map[ref]field.ErrorList {
	var others, classes, clusters []manifest.Document
	for _, document := range documents {
		switch refOf(document.Unstructured).GroupKind {
		case classKind:
			classes = append(classes, document)
		case clusterKind:
			clusters = append(clusters, document)
		default:
			others = append(others, document)
		}
	}
	refused := map[ref]field.ErrorList{}
	try := func(documents []manifest.Document) (left []manifest.Document) {
		problems := make([]field.ErrorList, len(documents))
		inParallel(ctx, len(documents), func(i int) { problems[i] = p.applyOne(ctx, documents[i], check) })
		for i, document := range documents {
			name := refOf(document.Unstructured)
			delete(refused, name)
			if len(problems[i]) > 0 {
				refused[name], left = problems[i], append(left, document)
			} else if name.GroupKind == classKind {
				p.classes[name] = typed[clusterv1.ClusterClass](p.find(name))
			}
		}
		return left
	}
	try(others)
	classes = try(classes)
	clusters = try(clusters)
	// A class may have been waiting for its Clusters to stop using a part of it.
	if len(try(classes)) < len(classes) {
		try(clusters)
	}
	for _, document := range documents {
		p.sources[refOf(document.Unstructured)] = document
	}
	return refused
}

const noSuchClass = "there is no such ClusterClass"

func (p *planner) applyOne(ctx context.Context, document manifest.Document, check bool) field.ErrorList {
	object, name := document.Unstructured, refOf(document.Unstructured)
	old := p.find(name)
	if name.GroupKind == clusterKind {
		// The webhook would wait for the class to turn up.
		if class := p.classOf(ctx, object); class.Name != "" && p.find(ref{classKind, class}) == nil {
			return field.ErrorList{{Type: worded, Field: "spec.topology.classRef", Detail: fmt.Sprintf("%s, %s", noSuchClass, class)}}
		}
		if old != nil {
			object = p.mergedInto(ctx, old, object)
		}
	}
	stored, errs := p.admit(ctx, object, old, check)
	if len(errs) > 0 {
		return errs
	}
	if name.GroupKind == classKind {
		stored = reconciled(stored, p.usedVariables)
	}
	p.put(stored)
	return nil
}

// mergedInto keeps what the user never wrote in a stored Cluster, as an apply does. So a variable
// that was defaulted keeps its value, whatever the class's default becomes.
func (p *planner) mergedInto(ctx context.Context, stored, given *unstructured.Unstructured) *unstructured.Unstructured {
	stored, err := p.convert(ctx, stored, given.GroupVersionKind().Version)
	if err != nil {
		return given
	}
	merged := given.DeepCopy()
	for _, name := range []string{"infrastructureRef", "controlPlaneRef", "controlPlaneEndpoint", "paused"} {
		_, has, _ := unstructured.NestedFieldNoCopy(given.Object, "spec", name)
		if value, had, _ := unstructured.NestedFieldNoCopy(stored.Object, "spec", name); had && !has {
			_ = unstructured.SetNestedField(merged.Object, value, "spec", name)
		}
	}
	variables, written := variablesOf(given), writtenVariables(p.sources[refOf(given)].Unstructured)
	for _, variable := range variablesOf(stored) {
		name := nameOf(variable)
		if !written(name) && !slices.ContainsFunc(variables, func(v any) bool { return nameOf(v) == name }) {
			variables = append(variables, variable)
			_ = unstructured.SetNestedSlice(merged.Object, variables, "spec", "topology", "variables")
		}
	}
	return merged
}

// writtenVariables tells the variables that a user gave from those that were defaulted, in a file or in a live Cluster.
func writtenVariables(cluster *unstructured.Unstructured) func(name string) bool {
	owners := cluster.GetManagedFields()
	if applied := (&unstructured.Unstructured{}); applied.UnmarshalJSON([]byte(cluster.GetAnnotations()[corev1.LastAppliedConfigAnnotation])) == nil {
		cluster, owners = applied, nil
	}
	return func(name string) bool {
		if len(owners) == 0 {
			return slices.ContainsFunc(variablesOf(cluster), func(v any) bool { return nameOf(v) == name })
		}
		return slices.ContainsFunc(owners, func(owner metav1.ManagedFieldsEntry) bool {
			return owner.Operation == metav1.ManagedFieldsOperationApply && strings.Contains(owner.FieldsV1.String(), fmt.Sprintf(`{\"name\":\"%s\"}`, name))
		})
	}
}

func variablesOf(cluster *unstructured.Unstructured) []any {
	variables, _, _ := unstructured.NestedSlice(cluster.Object, "spec", "topology", "variables")
	return variables
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
