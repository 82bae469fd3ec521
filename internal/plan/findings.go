package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Severity says how much a finding matters.
type Severity string

// The values of Severity.
const (
	// Error is for what a management cluster would refuse, fail on, or silently get wrong.
	Error   Severity = "error"
	Warning Severity = "warning"
	// Unchecked is for what cannot be evaluated here.
	Unchecked Severity = "unknown"
)

// Finding is one problem, where it can be fixed.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Object   string   `json:"object"`
	Field    string   `json:"field,omitempty"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

func (p *planner) finding(severity Severity, object ref, path, message, fix string) Finding {
	source := p.sources[object]
	return Finding{severity, source.File, source.Line(path), object.Kind + " " + object.Name, path, Redact(message), fix}
}

func (p *planner) refusals(object ref, errs field.ErrorList) (findings []Finding) {
	for _, err := range errs {
		findings = append(findings, p.finding(Error, object, err.Field, messageOf(err), fixFor(messageOf(err))))
	}
	return findings
}

// A refusal quotes the value, which may be a whole object, a rendered file or a secret. The finding has its line.
var quotedValue = regexp.MustCompile(`(?s)(?:^Invalid value|(template)): (?:"(?:[^"\\]|\\.)*"|[{\[].*?[}\]])(: |$)`)

func messageOf(err *field.Error) string {
	message := err.Detail
	if err.Type != worded && err.Detail != unknownField {
		message = err.ErrorBody()
	}
	return strings.TrimPrefix(strings.Join(strings.Fields(quotedValue.ReplaceAllString(message, "$1$2")), " "), ": ")
}

// fixes are tried in order against a message.
var fixes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(unknownField), "Correct its spelling or its indentation, or remove it. Fields differ between API versions."},
	{regexp.MustCompile(noSuchClass), "Give the class's file too, or correct its name or namespace."},
	{regexp.MustCompile(`selector is enabled|no selector enabled`), "Make the selector's apiVersion, kind and names those of a template that the class has in that place."},
	{regexp.MustCompile(`variable is not defined|variable with name .* cannot be found|does not have a definition`), "Define the variable in the class, or correct its name. A Cluster keeps a defaulted variable until it is removed there too."},
	{regexp.MustCompile(`required variable`), "Set it in the Cluster's spec.topology.variables, or give it a default in the class."},
	{regexp.MustCompile(`variable ".*" does not exist`), "Give the variable a default, make it required, or guard the patch with enabledIf."},
	{regexp.MustCompile(`missing path|missing key|doc is missing|invalid index`), `Put the path's parent in the template, or "add" the parent first.`},
	{regexp.MustCompile(`failed to (parse|render|unmarshal).* template|template can not be parsed`), "Correct the Go template, whose output must be YAML."},
	{regexp.MustCompile(`cannot be changed; make|^Forbidden: cannot be changed`), "Undo the edit, or do as the message says."},
	{regexp.MustCompile(`immutable|cannot be modified`), "Undo the edit. For a template, make one with a new name and point the class at it."},
	{regexp.MustCompile(`version cannot be`), "Upgrade by one minor version at a time, and never downwards."},
	{regexp.MustCompile(`cannot be deleted because it is used`), "Take it out of the Clusters first."},
	{regexp.MustCompile(`cannot be changed from`), "Keep the kind, and make a new class for the other."},
	{regexp.MustCompile(`^Required value`), "Add the field."},
	{regexp.MustCompile(`^Duplicate value|must be unique|defined more than once`), "Rename or remove one of the two."},
	{regexp.MustCompile(`^Unsupported value`), "Use one of the supported values."},
	{regexp.MustCompile(`must be of type`), "Give it that type; quote a string that looks like a number or a boolean."},
}

func fixFor(message string) string {
	for _, known := range fixes {
		if known.pattern.MatchString(message) {
			return known.fix
		}
	}
	return "Change the value so that it meets this rule."
}

var listIndex = regexp.MustCompile(`\[(\d+)\]`)

// blame finds where a field of a generated object came from: the last patch to write it, its template, or the Cluster.
func (p *planner) blame(class *clusterv1.ClusterClass, cluster ref, object *unstructured.Unstructured, err *field.Error) Finding {
	kind, path := object.GetKind(), err.Field
	if !strings.HasSuffix(kind, clusterv1.TemplateSuffix) {
		kind, path = kind+clusterv1.TemplateSuffix, "spec.template."+path
	}
	source, at := cluster, "spec.topology"
	template := ref{object.GroupVersionKind().GroupVersion().WithKind(kind).GroupKind(), client.ObjectKey{Namespace: class.Namespace, Name: object.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]}}
	if p.find(template) != nil && !slices.ContainsFunc(topologyOwns, func(owned string) bool { return within(path, owned) }) {
		source, at = template, path
	}
	plain := listIndex.ReplaceAllString(path, ".$1")
	for op := range operations(class) {
		if op.selector.Kind == kind && (within(plain, op.target) || within(op.target, plain)) {
			source, at = ref{classKind, client.ObjectKeyFromObject(class)}, op.at
		}
	}
	message := messageOf(err)
	return p.finding(Error, source, at, fmt.Sprintf("it gives a %s whose %s is refused: %s", object.GetKind(), cmp.Or(err.Field, "spec"), message), fixFor(message))
}

// within reports whether a dotted path is another, or below it.
func within(path, parent string) bool { return strings.HasPrefix(path+".", parent+".") }

// tidy puts findings in the order of the files, and drops those that many Clusters have in common.
func tidy(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool {
		a.Severity = b.Severity
		return a == b
	})
}
