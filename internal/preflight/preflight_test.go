package preflight

import (
	"maps"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/manifest"
)

func TestValidate(t *testing.T) {
	read := func(name string) string {
		content, err := os.ReadFile("../../templates/" + name)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return string(content)
	}
	plain, withClass := read("cluster-template.yaml"), read("clusterclass-quick-start.yaml")+"---\n"+read("cluster-template-development.yaml")
	workerMount := func(mount string) string {
		return strings.TrimSuffix(plain, "{}\n") + "{extraMounts: [{hostPath: /srv/a, " + mount + "}]}\n"
	}
	type variables = map[string]string
	smallCIDR, oneWorker := variables{"POD_CIDR": "[10.244.0.0/23]"}, variables{"WORKER_MACHINE_COUNT": "1"}
	for name, test := range map[string]struct {
		text          string
		variables     variables
		expectedError string
	}{
		"the default template":            {plain, nil, ""},
		"the class":                       {withClass, nil, ""},
		"a dot in the name":               {plain, variables{"CLUSTER_NAME": "team.a"}, ""},
		"an invalid name":                 {plain, variables{"CLUSTER_NAME": "Team"}, "metadata.name: .*lower-case"},
		"a small pod CIDR":                {plain, smallCIDR, "capacity for 2 of the 3 nodes"},
		"a small pod CIDR under a class":  {withClass, smallCIDR, "capacity for 2 of the 3 nodes"},
		"a small pod CIDR with other CNI": {plain, variables{"POD_CIDR": "[10.244.0.0/24]", "POD_NETWORK": "None"}, ""},
		"a smaller mask for each node": {
			strings.Replace(plain, "      apiServer:\n", "      controllerManager: {extraArgs: [{name: node-cidr-mask-size, value: '26'}]}\n      apiServer:\n", 1),
			smallCIDR, "",
		},
		"state shared by two workers": {workerMount("containerPath: /var/lib/containerd/"), nil, `dev-md-0 mounts "/srv/a" at /var/lib/containerd on 2 nodes`},
		"state of one worker":         {workerMount("containerPath: /var/lib/containerd"), oneWorker, ""},
		"a shared credentials file":   {workerMount("containerPath: /var/lib/kubelet/config.json"), nil, ""},
		"state in a class variable": {
			withClass + "      - {name: extraMounts, value: [{hostPath: cache, containerPath: /var/lib/kubelet}]}\n", oneWorker, "/var/lib/kubelet on 2 nodes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			values := variables{"CLUSTER_NAME": "dev", "KUBERNETES_VERSION": "v1.34.3", "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "2"}
			maps.Copy(values, test.variables)
			documents, err := manifest.Read(strings.NewReader(test.text), func(name string) (string, bool) { return values[name], values[name] != "" })
			g.Expect(err).NotTo(HaveOccurred())
			found, err := FindClusters(t.Context(), documents, "default")
			g.Expect(found, err).To(HaveLen(1))
			if test.expectedError == "" {
				g.Expect(found[0].Validate()).To(Succeed())
			} else {
				g.Expect(found[0].Validate()).To(MatchError(MatchRegexp(test.expectedError)))
			}
		})
	}
}
