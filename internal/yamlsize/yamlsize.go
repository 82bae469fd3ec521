// Package yamlsize measures YAML as it will be once its aliases are expanded, without expanding them.
package yamlsize

import (
	"bytes"
	"errors"
	"io"
	"math"

	"go.yaml.in/yaml/v3"
)

// Measure returns about how many bytes the stream would have with every alias replaced by its value.
func Measure(stream []byte) (int, error) {
	size := len(stream)
	if !bytes.ContainsRune(stream, '&') {
		return size, nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(stream)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return size, err
		}
		_, aliasSize := anchorSizes{}.measure(&root)
		size = add(size, aliasSize)
	}
}

type anchorSizes map[*yaml.Node]int

// measure returns the expanded size of a node, and how much of that comes from aliases.
func (a anchorSizes) measure(node *yaml.Node) (size, aliasSize int) {
	if node.Kind == yaml.AliasNode {
		// An anchor precedes its aliases. It has no size yet only if it contains itself, which decoders reject.
		return a[node.Alias], a[node.Alias]
	}
	const separatorBytes = 2
	size = len(node.Value) + separatorBytes
	for _, child := range node.Content {
		childSize, childAliasSize := a.measure(child)
		size, aliasSize = add(size, childSize), add(aliasSize, childAliasSize)
	}
	if node.Anchor != "" {
		a[node] = size
	}
	return size, aliasSize
}

// add saturates, because nested aliases grow exponentially.
func add(a, b int) int { return min(a+b, math.MaxInt/2) }
