package manifest

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Document is an object, and where it was written.
type Document struct {
	*unstructured.Unstructured
	File string

	// text starts after linesBefore lines of the file. In a List, the object is at within.
	text        []byte
	linesBefore int
	within      string
}

// Objects returns the documents' objects.
func Objects(documents []Document) (objects []*unstructured.Unstructured) {
	for _, document := range documents {
		objects = append(objects, document.Unstructured)
	}
	return objects
}

// Line returns the line of a field, such as spec.patches[2].name, or of as much of that path as the
// document has. A list's item may also be given by its name. It is 0 if the object came from no file.
func (d Document) Line(path string) int {
	var root yaml.Node
	if yaml.Unmarshal(d.text, &root) != nil || len(root.Content) == 0 {
		return 0
	}
	node, line := root.Content[0], root.Content[0].Line
	for step := range strings.FieldsFuncSeq(d.within+path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		at, value := child(node, step)
		if at == nil {
			break
		}
		node, line = value, at.Line
	}
	return d.linesBefore + line
}

// child returns where a field or an item is written, and its value.
func child(parent *yaml.Node, step string) (at, value *yaml.Node) {
	if parent.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(parent.Content, 2) {
			if pair[0].Value == step {
				return pair[0], pair[1]
			}
		}
		return nil, nil
	}
	for i, item := range parent.Content {
		for _, key := range []string{"name", "class"} {
			if _, name := child(item, key); strconv.Itoa(i) == step || (name != nil && name.Value == step) {
				return item, item
			}
		}
	}
	return nil, nil
}
