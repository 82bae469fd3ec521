package plan

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEachBrokenClassHasItsFinding(t *testing.T) {
	class := file(t, "testdata/class.yaml")
	// line is the text of the line that the finding must point to. By default, it is the one that was edited.
	for name, test := range map[string]struct{ from, to, line, want string }{
		"a misspelled field of the class":     {"        deletion: {", "        deleteion: {", "", "error.*no such field.*spelling"},
		"a misspelled field of a template":    {"certSANs: [", "certSans: [", "", "error.*no such field"},
		"a field of an older version":         {"    classRef: {name: shop}", "    class: shop", "", "error.*no such field.*API versions"},
		"a wrong type":                        {"timeoutSeconds: 300", "timeoutSeconds: 5m", "", "error.*must be of type integer"},
		"a version that is not served":        {"apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\n", "apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3\n", "", "error.*Unsupported value.*v1beta1"},
		"a misspelled kind":                   {"kind: Cluster\n", "kind: Clusters\n", "", "error.*no such kind"},
		"a missing template":                  {"KubeadmConfigTemplate, name: shop-web", "KubeadmConfigTemplate, name: shop-www", "", "error.*no KubeadmConfigTemplate shop-www"},
		"a missing class":                     {"classRef: {name: shop}", "classRef: {name: store}", "", "error.*no such ClusterClass, default/store"},
		"a template that is not one":          {"kind: DockerClusterTemplate, name", "kind: DockerCluster, name", "  infrastructure:", "error.*Template"},
		"two objects of one name":             {"  name: shop-control\n", "  name: shop-web\n", "  name: shop-web\nspec:\n  template:\n    spec:\n      resources", "error.*another object of this name"},
		"a selector of another kind":          {"            kind: DockerMachineTemplate\n", "            kind: DevMachineTemplate\n", "{names: [web]}", "error.*selector is enabled but.*apiVersion, kind and names"},
		"a selector of another version":       {"            apiVersion: controlplane.cluster.x-k8s.io/v1beta2", "            apiVersion: controlplane.cluster.x-k8s.io/v1beta1", "{controlPlane: true}", "error.*selector is enabled but"},
		"a selector of no worker class":       {"{names: [web]}", "{names: [www]}", "", "error.*selector is enabled but"},
		"a patch from an undefined variable":  {"{variable: memory}", "{variable: memroy}", "", "error.*memroy.*Define the variable"},
		"an undefined variable in enabledIf":  {"{{ .motd.enabled }}", "{{ .banner }}", "", "error.*[.]banner is not defined"},
		"an undefined property":               {"{{ .motd.text }}", "{{ .motd.txt }}", "", "error.*[.]motd.txt is not defined"},
		"an undefined builtin":                {".builtin.cluster.name", ".builtin.clusterName", "", "error.*[.]builtin.clusterName is not defined"},
		"an unused variable":                  {"valueFrom: {variable: memory}", "value: 2Gi", "    - name: memory\n      required", "warning.*no patch uses variable memory"},
		"a default against its schema":        {"default: 2Gi", "default: 2G", "", "error.*should match"},
		"a value against its schema":          {"{text: Hello}", "{text: 5}", "", "error.*must be of type string"},
		"a variable that the class lacks":     {"{name: motd, value: {text: Hello}}", "{name: banner, value: 1}", "", "error.*not defined"},
		"a required variable with no value":   {"default: 2Gi, ", "", "    variables:\n      - {name: motd", "error.*required variable.*memory"},
		"a Go template that does not parse":   {"{{ .motd.text }}", "{{ .motd.text }", "", "error.*template can not be parsed"},
		"a Go template that gives no YAML":    {"'}]\"", "'}\"", "    - name: motd\n      enabledIf", "error.*unmarshal.*must be YAML"},
		"a patch below a missing parent":      {"      resources: {cpu: 2}\n", "      preLoadImages: [app]\n", "    - name: memory\n      definitions", "error.*missing path.*parent"},
		"a patch to a field that is not one":  {"/resources/memory", "/resources/ram", "            - op: add\n              path: /spec/template/spec/resources/ram", "error.*DockerMachineTemplate.*resources.ram.*no such field"},
		"a patch whose value is refused":      {"content: '{{ .motd.text }} to", "encoding: zip, content: '{{ .motd.text }} to", "            - op: add\n              path: /spec/template/spec/kubeadmConfigSpec", "error.*KubeadmControlPlane.*encoding.*Unsupported"},
		"a patch to what the topology owns":   {"/kubeadmConfigSpec/files", "/replicas", "", "error.*topology owns.*silently dropped"},
		"a template with one endpoint":        {"      network: {pods", "      controlPlaneEndpoint: {host: api.example.com}\n      network: {pods", "", "(warning|error).*controlPlaneEndpoint"},
		"a template with a version":           {"      kubeadmConfigSpec:\n        cluster", "      version: v1.33.4\n      kubeadmConfigSpec:\n        cluster", "", "error.*spec.template.spec.version"},
		"a limit without its unit":            {"{cpu: 2}", "{cpu: 2, memory: 2048}", "", "error.*such as 2Gi"},
		"an even number of members":           {"controlPlane: {replicas: 1}", "controlPlane: {replicas: 2}", "  topology:", "error.*replicas.*even"},
		"a worker class that the class lacks": {"        - class: web\n", "        - class: www\n", "", "error.*www"},
	} {
		t.Run(name, func(t *testing.T) {
			broken := edited(t, class, test.from, test.to)
			at := strings.Index(class, test.from)
			if test.line != "" {
				at = strings.Index(broken, test.line)
			}
			p := planOf(t, "", broken)
			NewWithT(t).Expect(p.Findings).To(ContainElement(And(
				HaveField("File", "-"), HaveField("Line", 1+strings.Count(broken[:at], "\n")),
				WithTransform(func(f Finding) string {
					return strings.Join([]string{string(f.Severity), f.Field, f.Message, f.Fix}, " ")
				}, MatchRegexp(test.want)),
			)), written(t, p, "text"))
		})
	}
}
