// Package manifest reads Kubernetes objects as people keep them in files, and remembers where each was written.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/textfile"
	"github.com/capdock/capdock/internal/yamlsize"
)

const maxManifestBytes = 32 << 20

var errExpandedTooLarge = fmt.Errorf("it is over %d MiB once its aliases and variables are expanded; use fewer of them", maxManifestBytes>>20)

// Variables looks up the value for a ${NAME} in a manifest.
type Variables func(name string) (string, bool)

// Read returns the objects in a YAML or JSON stream, after clusterctl's variable substitution.
func Read(source io.Reader, variables Variables) ([]Document, error) {
	text, err := io.ReadAll(io.LimitReader(source, maxManifestBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxManifestBytes {
		return nil, fmt.Errorf("it is over %d MiB; split it into several files", maxManifestBytes>>20)
	}
	substitutedBytes := 0
	// The stream is split at lines, so after a bare CR all further documents would be lost.
	text, err = yamlprocessor.NewSimpleProcessor().Process(textfile.Clean(text), func(name string) (string, error) {
		value, set := variables(name)
		if !set {
			return "", errors.New("not set")
		}
		if substitutedBytes += len(value); substitutedBytes > maxManifestBytes {
			return "too large", nil
		}
		return value, nil
	})
	if err != nil {
		return nil, err
	}
	if substitutedBytes > maxManifestBytes {
		return nil, errExpandedTooLarge
	}
	expandedBytes := 0

	var all []Document
	documents := yamlstream.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for number, linesBefore := 1, 0; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		// The reader leaves out the lines between documents.
		document = bytes.TrimSuffix(document, []byte("\n"))
		between, rest, _ := bytes.Cut(text, document)
		linesBefore += bytes.Count(between, []byte("\n"))
		var found []Document
		if err == nil {
			// decode reports a syntax error.
			size, _ := yamlsize.Measure(document)
			if expandedBytes += size; expandedBytes > maxManifestBytes {
				return nil, errExpandedTooLarge
			}
			found, err = decode(Document{text: append(document, '\n'), linesBefore: linesBefore})
		}
		if err != nil {
			return nil, fmt.Errorf("document %d, whose line 1 is the file's line %d: %w", number, linesBefore+1, err)
		}
		all, text, linesBefore = append(all, found...), rest, linesBefore+bytes.Count(document, []byte("\n"))
	}
}

// decode returns no object for an empty document, and the items of a List.
func decode(document Document) ([]Document, error) {
	data, err := yaml.YAMLToJSONStrict(document.text)
	if err != nil || string(data) == "null" {
		return nil, err
	}
	top := &unstructured.Unstructured{}
	if err := json.Unmarshal(data, &top.Object); err != nil {
		return nil, errors.New("it is not a Kubernetes object")
	}
	var objects []Document
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if err := checkStringFields(object); err != nil {
			return err
		}
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("an object needs apiVersion, kind and metadata.name")
		}
		if document.Unstructured = object; top.IsList() {
			document.within = fmt.Sprintf("items[%d].", len(objects))
		}
		objects = append(objects, document)
		return nil
	}
	if top.IsList() {
		err = top.EachListItem(add)
	} else {
		err = add(top)
	}
	return objects, err
}

// checkStringFields rejects a name, label or annotation that YAML has read as a number or a boolean.
func checkStringFields(object *unstructured.Unstructured) error {
	metadata, _ := object.Object["metadata"].(map[string]any)
	values := map[string]any{"metadata.name": metadata["name"], "metadata.namespace": metadata["namespace"]}
	for _, field := range []string{"labels", "annotations"} {
		entries, _ := metadata[field].(map[string]any)
		for key, value := range entries {
			values[fmt.Sprintf("metadata.%s[%q]", field, key)] = value
		}
	}
	for _, field := range slices.Sorted(maps.Keys(values)) {
		switch values[field].(type) {
		case int64, float64, bool:
			return fmt.Errorf("%s must be a string, but YAML reads it as %v; put it in quotes", field, values[field])
		}
	}
	return nil
}
