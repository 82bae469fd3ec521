// Package netpolicy compiles NetworkPolicies into nftables rules for the nodes of the built-in pod network. It does no I/O.
//
// The provider compiles a chain for each isolated pod. The node maps addresses to those chains itself, from a CNI
// plugin, so that a pod is isolated before its first container starts. A pod that has no chain yet gets no traffic
// if its namespace has a policy.
package netpolicy

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
)

var (
	//go:embed install.sh
	installScript string
	//go:embed plugin.sh
	pluginScript string
)

// State is the part of a cluster that its rules depend on. The zero State has no policies.
type State struct {
	policiesByNamespace map[string][]*policy
	podsByNamespace     map[string][]*corev1.Pod
	podsByNode          map[string][]*corev1.Pod
	namespaceLabels     map[string]labels.Set
}

// NewState compiles the policies. It keeps the objects, and does not modify them.
func NewState(policies []networkingv1.NetworkPolicy, pods []*corev1.Pod, namespaces []*corev1.Namespace) (*State, error) {
	s := &State{
		policiesByNamespace: map[string][]*policy{}, podsByNamespace: map[string][]*corev1.Pod{},
		podsByNode: map[string][]*corev1.Pod{}, namespaceLabels: map[string]labels.Set{},
	}
	for _, namespace := range namespaces {
		s.namespaceLabels[namespace.Name] = namespace.Labels
	}
	// The order is fixed so that an unchanged cluster gives an unchanged script.
	for _, pod := range slices.SortedFunc(slices.Values(pods), func(a, b *corev1.Pod) int { return cmp.Compare(a.UID, b.UID) }) {
		// A pod that has terminated keeps an address in its status that another pod may have by now.
		if !pod.Spec.HostNetwork && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			s.podsByNamespace[pod.Namespace] = append(s.podsByNamespace[pod.Namespace], pod)
			s.podsByNode[pod.Spec.NodeName] = append(s.podsByNode[pod.Spec.NodeName], pod)
		}
	}
	byName := func(a, b networkingv1.NetworkPolicy) int { return cmp.Compare(a.Name, b.Name) }
	for _, object := range slices.SortedFunc(slices.Values(policies), byName) {
		compiled, err := s.compilePolicy(&object)
		if err != nil {
			return nil, fmt.Errorf("compiling NetworkPolicy %s/%s: %w", object.Namespace, object.Name, err)
		}
		s.policiesByNamespace[object.Namespace] = append(s.policiesByNamespace[object.Namespace], compiled)
	}
	return s, nil
}

// GetScript returns bash that defines apply_policy, which brings a node's rules up to date. addresses are the node's.
func (s *State) GetScript(node *corev1.Node, addresses []netip.Addr) string {
	if len(s.policiesByNamespace) == 0 {
		return installScript + "apply_policy() { remove_policy; }\n"
	}
	localAddresses := slices.Clone(addresses)
	for _, cidr := range node.Spec.PodCIDRs {
		// The node reaches its pods from the first address of their CIDR.
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			localAddresses = append(localAddresses, prefix.Addr().Next())
		}
	}
	rules := s.buildRuleset(node.Name, localAddresses)
	arguments := []string{pluginScript, rules.formatTable(), strings.Join(rules.verdicts, "\n"), strings.Join(rules.pods, "\n")}
	return installScript + "apply_policy() { install_policy " + shellescape.QuoteCommand(arguments) + "; }\n"
}

// TrimPod returns a copy with only the fields that NewState reads.
func TrimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Labels: pod.Labels,
		Spec:   corev1.PodSpec{NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIPs: pod.Status.PodIPs},
	}
	// The kubelet knows a static pod by another UID than the API server does.
	if uid := pod.Annotations[corev1.MirrorPodAnnotationKey]; uid != "" {
		trimmed.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: uid}
	}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		trimmed.Spec.Containers = append(trimmed.Spec.Containers, corev1.Container{Ports: container.Ports})
	}
	return trimmed
}
