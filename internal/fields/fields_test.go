package fields

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

func TestEveryFieldSaysWhatAnEditDoes(t *testing.T) {
	g := NewWithT(t)
	reference, err := os.ReadFile("../../docs/api.md")
	g.Expect(err).NotTo(HaveOccurred())
	for spec, fields := range map[reflect.Type]Table{
		reflect.TypeFor[infrav1.DockerClusterSpec](): Cluster,
		reflect.TypeFor[infrav1.DockerMachineSpec](): Machine,
	} {
		g.Expect(slices.Collect(maps.Keys(fields))).To(ConsistOf(leaves(spec, "")))
		for name, change := range fields {
			g.Expect(string(reference)).To(ContainSubstring(fmt.Sprintf("| `%s` | %s |", name, change)))
		}
	}
}

func leaves(t reflect.Type, path string) []string {
	if t.Kind() != reflect.Struct {
		return []string{path}
	}
	var paths []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		paths = append(paths, leaves(field.Type, strings.Trim(path+"."+name, "."))...)
	}
	return paths
}
