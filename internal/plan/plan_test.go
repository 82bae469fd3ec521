package plan

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/manifest"
)

func variables(name string) (string, bool) {
	value, set := map[string]string{
		"CLUSTER_NAME": "dev", "NAMESPACE": "default", "KUBERNETES_VERSION": "v1.34.3", "CONTROL_PLANE_MACHINE_COUNT": "3", "WORKER_MACHINE_COUNT": "2",
	}[name]
	return value, set
}

func file(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func planOf(t testing.TB, old, updated string, edits ...func(*Options)) *Plan {
	t.Helper()
	read := func(text string) []manifest.Document {
		documents, err := manifest.ReadAll([]string{"-"}, strings.NewReader(text), variables)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return documents
	}
	options := Options{Old: read(old), New: read(updated), Namespace: "default", Version: "v1.34.3"}
	for _, edit := range edits {
		edit(&options)
	}
	made, err := Make(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return made
}

func edited(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		NewWithT(t).Expect(text).To(ContainSubstring(pairs[i]))
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

func verdicts(p *Plan) map[string]string {
	found := map[string]string{}
	for _, group := range p.Clusters[0].Groups {
		if group.Verdict != Unchanged {
			found[group.Title()] = strings.TrimSuffix(fmt.Sprint(group.Verdict, " ", group.Replaced), " 0")
		}
	}
	return found
}

func written(t testing.TB, p *Plan, format string) string {
	var out strings.Builder
	NewWithT(t).Expect(p.Write(&out, format)).To(Succeed())
	return out.String()
}

func TestEdits(t *testing.T) {
	var edits []struct {
		Name    string
		Replace []string
		Want    map[string]string
		Refused bool
	}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(file(t, "testdata/edits.yaml")), &edits)).To(Succeed())
	before := file(t, "testdata/class.yaml")
	for _, edit := range edits {
		t.Run(edit.Name, func(t *testing.T) {
			g, after := NewWithT(t), edited(t, before, edit.Replace...)
			p := planOf(t, before, after)
			if edit.Refused {
				g.Expect(p.Clusters[0].Verdict).To(Equal(Refused))
				g.Expect(p.Count(Error)).To(BeNumerically(">", 0))
				return
			}
			before = after
			g.Expect(p.Findings).To(BeEmpty())
			g.Expect(fmt.Sprint(verdicts(p))).To(Equal(fmt.Sprint(edit.Want)), written(t, p, "text"))
		})
	}
}

func TestVerdictsThatDependOnTheSetting(t *testing.T) {
	class := file(t, "testdata/class.yaml")
	three := edited(t, class, "controlPlane: {replicas: 1}", "controlPlane: {replicas: 3}")
	foreign := edited(t, class, "DockerMachineTemplate", "AWSMachineTemplate", "DockerMachinePoolTemplate", "AWSMachinePoolTemplate")
	external := edited(t, class, "  patches:\n", "  patches:\n    - {name: plugin, external: {generatePatchesExtension: patch.plugin}}\n")
	const upgrade, upgraded = "version: v1.33.4", "version: v1.34.3"
	for name, test := range map[string]struct {
		before    string
		replace   []string
		noInPlace bool
		want      string
	}{
		"three members surge by one":     {three, []string{"text: Hello", "text: Bye"}, false, "control plane:updated in place 1"},
		"with no hooks, all are new":     {three, []string{"text: Hello", "text: Bye"}, true, "control plane:replaced 3"},
		"a name for the API server":      {three, []string{"KubeadmControlPlaneTemplate, name: shop", "KubeadmControlPlaneTemplate, name: new", "ControlPlaneTemplate\nmetadata:\n  name: shop", "ControlPlaneTemplate\nmetadata:\n  name: new", "[localhost]", "[other]"}, false, "control plane:replaced 3"},
		"a hold that is lifted":          {edited(t, class, "          name: front\n", "          name: front\n          metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}\n"), []string{"topology.cluster.x-k8s.io/defer-upgrade", "a"}, false, "control plane:unknown deployment front:unknown pool jobs:unknown"},
		"the end of OnDelete":            {edited(t, class, "RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 2}", "OnDelete"), []string{"OnDelete", "RollingUpdate"}, false, "deployment front:unknown 2"},
		"workers that scale from zero":   {edited(t, class, "replicas: 2", "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0', cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '9'}}"), []string{"echo web", "echo www"}, false, "deployment front:replaced 1"},
		"a class with no Cluster":        {class[:strings.LastIndex(class, "---")], []string{"echo web", "echo www"}, false, "deployment md-0:replaced 1"},
		"a patch with the Cluster's UID": {edited(t, class, ".builtin.cluster.name", ".builtin.cluster.uid"), nil, false, ""},
		"OnDelete with a command":        {class, []string{"RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 2}", "OnDelete", "echo web", "echo www"}, false, "deployment front:unknown 2"},
		"a date":                         {class, []string{"rollout: {strategy", "rollout: {after: '2020-01-01T00:00:00Z', strategy"}, false, "deployment front:replaced 2"},
		"a deferred upgrade":             {edited(t, class, "          name: front\n", "          name: front\n          metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}\n"), []string{upgrade, upgraded}, false, "control plane:replaced 1 pool jobs:replaced 1"},
		"another provider's value":       {foreign, []string{"cpu: 2", "cpu: 4"}, false, "deployment front:replaced 2"},
		"another provider's new field":   {foreign, []string{"cpu: 2", "cpu: 2, spot: false"}, false, "deployment front:unknown 2"},
		"another provider's pool":        {foreign, []string{"1500m", "1"}, false, "pool jobs:unknown 1"},
		"an external patch":              {external, nil, false, "control plane:unknown deployment front:unknown pool jobs:unknown"},
		"a field that is fixed":          {class, []string{"pods: BuiltIn", "pods: None", "DockerClusterTemplate, name: shop", "DockerClusterTemplate, name: new", "ClusterTemplate\nmetadata:\n  name: shop", "ClusterTemplate\nmetadata:\n  name: new"}, false, "control plane:refused deployment front:refused pool jobs:refused"},
		"a worker class and its use":     {class, []string{"      - class: batch\n", "      - class: bulk\n", "machinePools: [{class: batch, name: jobs, replicas: 1}]", ""}, false, "pool jobs:removed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := planOf(t, test.before, edited(t, test.before, test.replace...), func(o *Options) { o.NoInPlace = test.noInPlace })
			NewWithT(t).Expect(fmt.Sprint(verdicts(p))).To(Equal("map["+test.want+"]"), written(t, p, "text"))
		})
	}
}

func TestAClusterThatIsOnlyInTheOldFilesIsRemoved(t *testing.T) {
	class := file(t, "testdata/class.yaml")
	NewWithT(t).Expect(planOf(t, class+"---\n"+class, class[:strings.LastIndex(class, "---")]).Clusters).To(ConsistOf(HaveField("Verdict", Removed)))
}

func TestReportsHoldNoSecretsAndNoMarkup(t *testing.T) {
	g, class := NewWithT(t), file(t, "testdata/class.yaml")
	p := planOf(t, class, edited(t, class, "content: red", "content: hunter22", "[echo web]", "['echo <b>|`x` password=hunter22']\n      joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: token, value: hunter22}]}}"))
	for _, format := range []string{"text", "markdown", "json"} {
		g.Expect(written(t, p, format)).To(And(ContainSubstring("preKubeadmCommands"), Not(ContainSubstring("hunter22"))))
	}
	for _, edit := range [][]string{{"{name: motd, value: {text: Hello}}", "{name: memory, value: hunter22}"}, {"text: Hello", "text: hunter22", `'}]"`, `'}"`}} {
		g.Expect(written(t, planOf(t, "", edited(t, class, edit...)), "json")).To(And(ContainSubstring(`"error"`), Not(ContainSubstring("hunter22"))))
	}
	g.Expect(written(t, p, "markdown")).To(ContainSubstring("echo &lt;b&gt;&#124;&#96;x"))
}

func TestOurClassAndUpstreamsAreValid(t *testing.T) {
	g := NewWithT(t)
	p := planOf(t, "", file(t, "../../templates/clusterclass-quick-start.yaml")+"---\n"+file(t, "../../templates/cluster-template-rollouts.yaml"))
	g.Expect(p.Findings).To(BeEmpty())
	g.Expect(p.Clusters).To(ConsistOf(HaveField("Groups", HaveLen(4))))

	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api/test").Output()
	g.Expect(err).NotTo(HaveOccurred())
	root := strings.TrimSpace(string(module))
	p = planOf(t, "", file(t, root+"/infrastructure/docker/templates/clusterclass-quick-start.yaml")+"\n---\n"+file(t, root+"/infrastructure/docker/templates/cluster-template-development.yaml"))
	g.Expect(p.Findings).To(ConsistOf(And(HaveField("Severity", Unchecked), HaveField("Message", ContainSubstring("DevClusterTemplate")))))
	g.Expect(p.Clusters).To(ConsistOf(HaveField("Verdict", Created)))

	var classes []string
	for _, pattern := range []string{"*/*/*/clusterclass-*.yaml", "*/*/*/*/clusterclass-*.yaml"} {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		classes = append(classes, found...)
	}
	g.Expect(len(classes)).To(BeNumerically(">=", 10))
	for _, path := range classes {
		p := planOf(t, "", file(t, path))
		// Only a unit test of upstream's reads this one, and no API server would take it.
		if strings.Contains(path, "/topologymutation/testdata/") {
			g.Expect(p.Findings).To(ContainElement(And(HaveField("Field", HaveSuffix("nodeDrainTimeout")), HaveField("Message", unknownField))))
			continue
		}
		g.Expect(p.Count(Error)).To(BeZero(), "%s\n%s", path, written(t, p, "text"))
	}
}

func BenchmarkPlan(b *testing.B) {
	class, cluster := file(b, "../../templates/clusterclass-quick-start.yaml"), file(b, "../../templates/cluster-template-rollouts.yaml")
	for _, clusters := range []int{1, 200} {
		b.Run(fmt.Sprint("clusters=", clusters), func(b *testing.B) {
			before := class
			for i := range clusters {
				before += "---\n" + strings.ReplaceAll(cluster, "${CLUSTER_NAME}", fmt.Sprint("c", i))
			}
			after := edited(b, before, "      format: cloud-config\n", "      preKubeadmCommands: [date]\n")
			for b.Loop() {
				NewWithT(b).Expect(planOf(b, before, after).Clusters).To(HaveEach(HaveField("Verdict", Replaced)))
			}
		})
	}
}

func TestWrite_QuotesControlCharacters(t *testing.T) {
	const name = `"\e[2Jx\n::warning::y"`
	class := file(t, "testdata/class.yaml")
	result := planOf(t, class, class+"---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: "+name+"}, spec: {unknown: 1}}\n")
	for _, format := range []string{"text", "markdown", "json"} {
		NewWithT(t).Expect(written(t, result, format)).To(And(ContainSubstring("warning::y"), Not(MatchRegexp(`\x1b|(?m)^\s*::`))), format)
	}
}
