package controllers_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAnOperatorCanRestrictMountsAndImages(t *testing.T) {
	w := newNamespace(t)
	older := w.object("v1beta2", "DockerMachine", `{customImage: other/node, extraMounts: [{hostPath: /etc, containerPath: /x}]}`)
	w.create(older)

	manifest, err := os.ReadFile("../config/policy/restrict.yaml")
	w.Expect(err).NotTo(HaveOccurred())
	policy, err := utilyaml.ToUnstructured(manifest)
	w.Expect(policy, err).To(HaveLen(2))
	w.Expect(unstructured.SetNestedField(policy[1].Object, w.namespace, "spec", "matchResources", "namespaceSelector", "matchLabels", "kubernetes.io/metadata.name")).To(Succeed())
	w.create(&policy[0], &policy[1])
	defer w.delete(&policy[0], &policy[1])
	try := func(version, kind, spec string) error {
		return api.Create(w.ctx, w.object(version, kind, spec), client.DryRunAll)
	}
	w.Eventually(try).WithArguments("v1beta2", "DockerMachine", "{customImage: other/node}").ShouldNot(Succeed())

	mount := func(path string) string {
		return fmt.Sprintf("{extraMounts: [{hostPath: %s, containerPath: /x}]}", path)
	}
	for _, version := range []string{"v1beta1", "v1beta2"} {
		for kind, nesting := range map[string]string{
			"DockerMachine": "%s", "DockerMachineTemplate": "{template: {spec: %s}}",
			"DockerMachinePool": "{template: %s}", "DockerMachinePoolTemplate": "{template: {spec: {template: %s}}}",
		} {
			for _, allowed := range []string{"{}", mount("/srv/capdock/cache"), "{customImage: 'kindest/node:v1.34.3'}"} {
				w.Expect(try(version, kind, fmt.Sprintf(nesting, allowed))).To(Succeed(), allowed)
			}
			for _, path := range []string{"/", "/srv/capdock2", "/srv/capdock/../../etc", "capdock-plane"} {
				w.Expect(try(version, kind, fmt.Sprintf(nesting, mount(path)))).To(MatchError(ContainSubstring(path + "; use a path below /srv/capdock")))
			}
			for _, spec := range []string{"{customImage: kindest.example/node}", "{customImage: 'kindest:5000/node'}", "{preLoadImages: [kindest/a, private]}"} {
				w.Expect(try(version, kind, fmt.Sprintf(nesting, spec))).To(MatchError(ContainSubstring("use one from kindest")), spec)
			}
		}
		w.Expect(try(version, "DockerCluster", "{}")).To(Succeed())
		w.Expect(try(version, "DockerCluster", "{loadBalancer: {imageRepository: other}}")).To(MatchError(ContainSubstring("image other is not allowed")))
	}
	w.Expect(w.patch(older, `{"metadata":{"labels":{"still":"editable"}}}`)).To(Succeed())
	w.Expect(w.patch(older, `{"spec":{"preLoadImages":["private"]}}`)).To(MatchError(ContainSubstring("image private")))
}
