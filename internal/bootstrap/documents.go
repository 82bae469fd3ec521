package bootstrap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/capdock/capdock/internal/yamlsize"
)

// The parser quotes the start of a value that it cannot use, which may be a secret.
var quotedValue = regexp.MustCompile(" `(?s:.*?)`")

// decodeDocuments returns the documents of a YAML stream that are not empty.
func decodeDocuments[T any](stream []byte) ([]T, error) {
	// The decoder below reports a syntax error.
	if size, _ := yamlsize.Measure(stream); size > maxFileBytes {
		return nil, fmt.Errorf("its aliases expand to more than %d MiB", maxFileBytes>>20)
	}
	var documents []T
	for decoder := yaml.NewDecoder(bytes.NewReader(stream)); ; {
		var document *T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, errors.New(quotedValue.ReplaceAllString(err.Error(), ""))
		}
		if document != nil {
			documents = append(documents, *document)
		}
	}
}
