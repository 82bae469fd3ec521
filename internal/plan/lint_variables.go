package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// lintVariables finds variables that no patch reads, and names in Go templates that nothing defines. Those render as
// "<no value>", or as false in enabledIf, with no error.
func (p *planner) lintVariables(self ref, class *clusterv1.ClusterClass) (findings []Finding) {
	defined := clusterv1.JSONSchemaProps{Properties: map[string]clusterv1.JSONSchemaProps{hooksv1.BuiltinsName: schemaOfType(reflect.TypeFor[hooksv1.Builtins]())}}
	for _, variable := range class.Spec.Variables {
		defined.Properties[variable.Name] = variable.Schema.OpenAPIV3Schema
	}
	used := map[string]bool{}
	check := func(at string, uses templateUses) {
		for _, name := range uses.maybe {
			used[name] = true
		}
		for _, path := range uses.certain {
			used[path[0]] = true
			if missing := undefinedPart(defined, path); missing != "" {
				findings = append(findings, p.finding(Error, self, at, "."+missing+" is not defined, so it is always empty", "Correct the name, or define it in spec.variables."))
			}
		}
	}
	for i, patch := range class.Spec.Patches {
		check(fmt.Sprintf("spec.patches[%d].enabledIf", i), usesOf(patch.EnabledIf))
	}
	for op := range operations(class) {
		if from := op.ValueFrom; from != nil {
			check(op.at+".valueFrom.template", usesOf(from.Template))
			if path, _, _ := strings.Cut(from.Variable, "["); path != "" {
				check(op.at+".valueFrom.variable", templateUses{certain: [][]string{strings.Split(path, ".")}})
			}
		}
	}
	for i, variable := range class.Spec.Variables {
		if !used[variable.Name] && !used[everything] && len(externalPatches(class)) == 0 {
			findings = append(findings, p.finding(Warning, self, fmt.Sprintf("spec.variables[%d]", i), "no patch uses variable "+variable.Name+", so setting it does nothing",
				"Use it in a patch, or remove it here and from the Clusters."))
		}
	}
	return findings
}

// undefinedPart returns the path as far as its first name that the schema rules out, if there is one.
func undefinedPart(schema clusterv1.JSONSchemaProps, path []string) string {
	for i, name := range path {
		next, found := schema.Properties[name]
		if !found && len(schema.Properties) > 0 && schema.AdditionalProperties == nil && !ptr.Deref(schema.XPreserveUnknownFields, false) {
			return strings.Join(path[:i+1], ".")
		}
		schema = next
	}
	return ""
}

// schemaOfType has only the names of a type's JSON fields.
func schemaOfType(t reflect.Type) (schema clusterv1.JSONSchemaProps) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		schema.Properties = map[string]clusterv1.JSONSchemaProps{}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			schema.Properties[name] = schemaOfType(field.Type)
		}
	}
	return schema
}

// everything stands for all variables, in a template that passes on its whole input.
const everything = "."

type templateUses struct {
	// certain are paths from the top. maybe are other words that could name a variable.
	certain [][]string
	maybe   []string
}

// usesOf leaves a template that does not parse to the webhook.
func usesOf(text string) (uses templateUses) {
	tree, trees := parse.New("top"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err == nil {
		for name, tree := range trees {
			uses.walk(tree.Root, name == "top")
		}
	}
	return uses
}

// walk is told whether the dot is still the whole input, which "range" and "with" end.
func (u *templateUses) walk(node parse.Node, atTop bool) {
	branch := func(b parse.BranchNode, keepsDot bool) {
		u.walk(b.Pipe, atTop)
		u.walk(b.List, atTop && keepsDot)
		if b.ElseList != nil {
			u.walk(b.ElseList, atTop)
		}
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			u.walk(child, atTop)
		}
	case *parse.ActionNode:
		u.walk(node.Pipe, atTop)
	case *parse.IfNode:
		branch(node.BranchNode, true)
	case *parse.RangeNode:
		branch(node.BranchNode, false)
	case *parse.WithNode:
		branch(node.BranchNode, false)
	case *parse.ChainNode:
		u.walk(node.Node, atTop)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			// With a key, as in: hasKey . "name", the dot is not passed on whole.
			keyed := slices.ContainsFunc(command.Args, func(arg parse.Node) bool { return arg.Type() == parse.NodeString })
			for _, arg := range command.Args {
				if arg.Type() == parse.NodeDot && atTop && !keyed {
					u.maybe = append(u.maybe, everything)
				}
				u.walk(arg, atTop)
			}
		}
	case *parse.StringNode:
		u.maybe = append(u.maybe, node.Text)
	case *parse.FieldNode:
		if u.maybe = append(u.maybe, node.Ident[0]); atTop {
			u.certain = append(u.certain, node.Ident)
		}
	case *parse.VariableNode:
		u.maybe = append(u.maybe, node.Ident[1:]...)
	}
}
