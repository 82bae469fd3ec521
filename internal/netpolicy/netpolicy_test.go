package netpolicy

import (
	"net/netip"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// The end-to-end tests check what the rules do to packets.

func newPod(name, address string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: "shop", Name: name, UID: types.UID(name), Labels: map[string]string{"app": name},
		Spec: corev1.PodSpec{NodeName: "node"}, Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: address}}},
	}
}

func compileScript(g Gomega, pods ...*corev1.Pod) string {
	policy := networkingv1.NetworkPolicy{Namespace: "shop"}
	g.Expect(yaml.UnmarshalStrict([]byte(`{podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress], ingress: [{from: [{podSelector: {}}]}]}`),
		&policy.Spec)).To(Succeed())
	var trimmed []*corev1.Pod
	for _, pod := range pods {
		trimmed = append(trimmed, TrimPod(pod))
	}
	state, err := NewState([]networkingv1.NetworkPolicy{policy}, trimmed, nil)
	g.Expect(err).NotTo(HaveOccurred())
	return state.GetScript(&corev1.Node{Name: "node"}, []netip.Addr{netip.MustParseAddr("192.0.2.1")})
}

func TestGetScript_IsolatesOnlySelectedPodsAndDirections(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compileScript(g, newPod("db", "10.0.0.2"), newPod("web", "10.0.0.3"))).To(And(
		ContainSubstring("ingress/pod/shop/db jump pod_"), ContainSubstring("egress/pod/shop/db accept"),
		ContainSubstring("ingress/pod/shop/web accept"), ContainSubstring("elements = { 10.0.0.2, 10.0.0.3 }"),
		ContainSubstring("ingress/namespace/shop drop"), Not(ContainSubstring("egress/namespace/shop")),
	))
}

func TestGetScript_IgnoresPodsWithoutTheirOwnAddress(t *testing.T) {
	g, terminated, onHost := NewWithT(t), newPod("job", "10.0.0.4"), newPod("agent", "192.0.2.7")
	terminated.Status.Phase, onHost.Spec.HostNetwork = corev1.PodSucceeded, true
	g.Expect(compileScript(g, newPod("db", "10.0.0.2"), terminated, onHost)).To(Equal(compileScript(g, newPod("db", "10.0.0.2"))))
}

func TestGetScript_IgnoresAnInvalidMirrorAnnotation(t *testing.T) {
	g, pod := NewWithT(t), newPod("db", "10.0.0.2")
	pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x accept\nflush ruleset"}
	g.Expect(compileScript(g, pod)).NotTo(ContainSubstring("flush ruleset"))
}

func TestGetScript_DoesNotDependOnOrder(t *testing.T) {
	pods := []*corev1.Pod{newPod("db", "10.0.0.2"), newPod("web", "10.0.0.3"), newPod("api", "fd00::4"), newPod("cache", "10.0.0.5")}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		g.Expect(compileScript(g, rapid.Permutation(slices.Clone(pods)).Draw(t, "pods")...)).To(Equal(compileScript(g, pods...)))
	})
}
