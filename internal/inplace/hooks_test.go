package inplace

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

func template(apiVersion, kind, spec string) runtime.RawExtension {
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"spec":{"template":{"spec":%s}}}`, apiVersion, kind, spec)}
}

func TestPatchesCoverOnlyWhatWasJudged(t *testing.T) {
	const infrastructure, bootstrap = "infrastructure.cluster.x-k8s.io/v1beta2", "bootstrap.cluster.x-k8s.io/v1beta2"
	for _, test := range []struct{ reason, kind, spec, bootstrapKind, want, wantBootstrap string }{
		{"all is accepted", "DockerMachineTemplate", `{"resources":{"cpu":1}}`, "KubeadmConfigTemplate", `"cpu":1`, `"path":"/a"`},
		{"one obstacle declines all", "DockerMachineTemplate", `{"resources":{"cpu":1},"customImage":"a"}`, "KubeadmConfigTemplate", "^$", "^$"},
		{"another provider's machine is not ours to judge", "AWSMachineTemplate", `{"resources":{"cpu":1}}`, "KubeadmConfigTemplate", "^$", "^$"},
		{"nor is another provider's bootstrap config", "DockerMachineTemplate", `{"resources":{"cpu":1}}`, "RKE2ConfigTemplate", `"cpu":1`, "^$"},
	} {
		g, request, response := NewWithT(t), &hooksv1.CanUpdateMachineSetRequest{}, &hooksv1.CanUpdateMachineSetResponse{}
		request.Current.InfrastructureMachineTemplate = template(infrastructure, test.kind, "{}")
		request.Desired.InfrastructureMachineTemplate = template(infrastructure, test.kind, test.spec)
		request.Current.BootstrapConfigTemplate = template(bootstrap, test.bootstrapKind, "{}")
		request.Desired.BootstrapConfigTemplate = template(bootstrap, test.bootstrapKind, `{"files":[{"path":"/a"}]}`)

		g.Expect(new(Hooks).InProcess().CallExtension(t.Context(), hooksv1.CanUpdateMachineSet, nil, ExtensionName, request, response)).To(Succeed())
		g.Expect(string(response.InfrastructureMachineTemplatePatch.Patch)).To(MatchRegexp(test.want), test.reason)
		g.Expect(string(response.BootstrapConfigTemplatePatch.Patch)).To(MatchRegexp(test.wantBootstrap), test.reason)
	}
}
