package yamlsize

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// nest returns a document in which each level is a list of aliases of the previous one.
func nest(text string, aliasCounts []int) []byte {
	document := "level0: &level0 " + text + "\n"
	for index, count := range aliasCounts {
		document += fmt.Sprintf("level%d: &level%[1]d [%s]\n", index+1, strings.Repeat(fmt.Sprintf("*level%d, ", index), count))
	}
	return []byte(document)
}

func TestMeasure_IsCloseToTheExpandedSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := nest(rapid.StringMatching("x{50,200}").Draw(t, "text"), rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "aliasCounts"))
		expanded, err := yaml.YAMLToJSON(document)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Measure(document)).To(BeNumerically("~", len(expanded), len(document)+len(expanded)/10))
	})
}

func TestMeasure_DoesNotOverflow(t *testing.T) {
	NewWithT(t).Expect(Measure(nest("x", slices.Repeat([]int{10}, 100)))).To(BeNumerically(">", 1<<60))
}
