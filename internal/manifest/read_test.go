package manifest

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const twoObjects = `apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CLUSTER_NAME}
data:
  script: |
    one
    ${WORKER_MACHINE_COUNT} ${OTHER:=default} ${FROM_ENVIRONMENT}
---
apiVersion: v1
kind: Secret
metadata: {name: second}
`

func variables(name string) (string, bool) {
	value, set := map[string]string{"CLUSTER_NAME": "dev", "WORKER_MACHINE_COUNT": "3", "FROM_ENVIRONMENT": "set"}[name]
	return value, set
}

func readObjects(source io.Reader, variables Variables) ([]*unstructured.Unstructured, error) {
	documents, err := Read(source, variables)
	return Objects(documents), err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	g := NewWithT(t)
	clean, err := readObjects(strings.NewReader(twoObjects), variables)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(clean).To(HaveExactElements(
		And(HaveField("GetName()", "dev"), HaveField("Object", HaveKeyWithValue("data", HaveKeyWithValue("script", "one\n3 default set\n")))),
		HaveField("GetName()", "second"),
	))

	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoObjects)
	for name, variant := range map[string]string{
		"CRLF":            strings.ReplaceAll(twoObjects, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(twoObjects, "\n", "\r"),
		"BOM":             "\ufeff---\n" + twoObjects,
		"UTF-16":          utf16,
		"empty documents": "# comment\n---\n\n--- # first\n" + twoObjects + "---\n# the end",
	} {
		g.Expect(readObjects(strings.NewReader(variant), variables)).To(Equal(clean), name)
	}
	g.Expect(readObjects(strings.NewReader(`{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "second"}}]}`), variables)).To(Equal(clean[1:]))
}

func TestBadManifestsNameTheCause(t *testing.T) {
	g := NewWithT(t)
	for given, want := range map[string]string{
		"name: ${UNSET}":            "UNSET",
		twoObjects + "---\nkind: [": "document 3, .* line 14: .*line 1",
		"kind: A\nkind: B":          `document 1, (?s).*"kind" already set`,
		"kind: Cluster":             "needs apiVersion, kind and metadata.name",
		"- a list":                  "not a Kubernetes object",
	} {
		g.Expect(readObjects(strings.NewReader(given), variables)).Error().To(MatchError(MatchRegexp(want)))
	}
	g.Expect(readObjects(io.LimitReader(zeros{}, 2*maxManifestBytes), variables)).Error().To(MatchError(ContainSubstring("over 32 MiB")))
}

type zeros struct{}

func (zeros) Read(buffer []byte) (int, error) {
	clear(buffer)
	return len(buffer), nil
}

func FuzzRead(f *testing.F) {
	f.Add(twoObjects)
	f.Add(`{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Cluster", "metadata": {"name": "a"}, "spec": {"topology": {"controlPlane": {"replicas": 3}}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := readObjects(strings.NewReader(text), variables)
		if err == nil && len(objects) > 0 {
			NewWithT(t).Expect(objects).To(HaveEach(HaveField("GetName()", Not(BeEmpty()))))
		}
	})
}

func TestFieldsAreFoundAtTheirLines(t *testing.T) {
	g := NewWithT(t)
	const list = "kind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: a}}\n- apiVersion: v1\n  kind: B\n  metadata: {name: b}\n  spec:\n  - name: x\n  - name: y\n    value: 1"
	documents, err := Read(strings.NewReader(strings.ReplaceAll("# comment\n---\n"+twoObjects+"---\n\n---\n"+list, "\n", "\r\n")), variables)
	g.Expect(documents, err).To(HaveLen(4))
	g.Expect([]int{
		documents[0].Line("data.script"), documents[0].Line("data.absent"), documents[1].Line(""), documents[3].Line("spec[0]"), documents[3].Line("spec[y].value"),
	}).To(Equal([]int{8, 7, 12, 25, 27}))
}

func TestFolders(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	file := &fstest.MapFile{Data: []byte(twoObjects)}
	g.Expect(os.CopyFS(root, fstest.MapFS{"a/one.yaml": file, "a/b/two.YML": file, "a/notes.md": file, "a/.github/ci.yaml": file, "k/kustomization.yaml": file})).To(Succeed())
	g.Expect(ReadAll([]string{filepath.Join(root, "a"), "-"}, strings.NewReader(twoObjects), variables)).To(And(HaveLen(6), ContainElement(HaveField("File", filepath.Join(root, "a/b/two.YML")))))
	g.Expect(ReadAll([]string{root}, nil, variables)).Error().To(MatchError(ContainSubstring("kustomize build")))
}

func TestRead_LimitsExpandedSize(t *testing.T) {
	const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\n"
	aliases := func(count int) string {
		return header + "long: &long " + strings.Repeat("x", 100<<10) + "\ncopies: [" + strings.Repeat("*long, ", count) + "]\n"
	}
	longValue := func(string) (string, bool) { return strings.Repeat("x", 100<<10), true }
	g := NewWithT(t)
	for name, text := range map[string]string{
		"aliases":                      aliases(900),
		"aliases in several documents": strings.Repeat(aliases(120)+"---\n", 3),
		"variables":                    header + "copies: " + strings.Repeat("${LONG}", 1000),
	} {
		g.Expect(Read(strings.NewReader(text), longValue)).Error().To(MatchError(errExpandedTooLarge), name)
	}
	g.Expect(Read(strings.NewReader(aliases(3)), longValue)).To(HaveLen(1))
}

func TestRead_TellsToQuoteNonStrings(t *testing.T) {
	for metadata, field := range map[string]string{
		"{name: 2048}": "metadata.name", "{name: yes}": "metadata.name", "{name: a, namespace: 1.5}": "metadata.namespace",
		"{name: a, labels: {tier: 1}}": `metadata.labels["tier"]`,
	} {
		NewWithT(t).Expect(Read(strings.NewReader("{apiVersion: v1, kind: Secret, metadata: "+metadata+"}"), variables)).Error().
			To(MatchError(And(ContainSubstring(field+" must be a string"), HaveSuffix("put it in quotes"))))
	}
}
