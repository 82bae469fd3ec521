package netpolicy

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/capdock/capdock/internal/fields"
)

// direction is ingress or egress, as seen from the pod that a policy selects.
type direction struct {
	name string
	// podField and peerField are the nftables address fields of that pod and of the other end.
	podField, peerField string
}

var (
	ingress    = direction{name: "ingress", podField: "daddr", peerField: "saddr"}
	egress     = direction{name: "egress", podField: "saddr", peerField: "daddr"}
	directions = []direction{egress, ingress}
)

// policy is a NetworkPolicy with its peers resolved.
type policy struct {
	selector labels.Selector
	// rules has a key for each direction that the policy isolates, even if it allows nothing.
	rules map[direction][]rule
}

// rule allows traffic that matches any of its peers and any of its ports.
type rule struct {
	peers []match
	ports []networkingv1.NetworkPolicyPort
	// namedPorts has, for an egress rule, a match of each destination pod that has one of the named ports.
	namedPorts []match
}

// match is an nftables expression. The empty one matches every packet.
type match struct {
	expression string
	// set is the declaration of the set that the expression refers to, if any.
	set string
}

func (s *State) compilePolicy(object *networkingv1.NetworkPolicy) (*policy, error) {
	selector, err := metav1.LabelSelectorAsSelector(&object.Spec.PodSelector)
	if err != nil {
		return nil, err
	}
	type ruleSpec struct {
		peers []networkingv1.NetworkPolicyPeer
		ports []networkingv1.NetworkPolicyPort
	}
	specs := map[direction][]ruleSpec{}
	if slices.Contains(object.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
		specs[ingress] = nil
		for _, spec := range object.Spec.Ingress {
			specs[ingress] = append(specs[ingress], ruleSpec{spec.From, spec.Ports})
		}
	}
	if slices.Contains(object.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
		specs[egress] = nil
		for _, spec := range object.Spec.Egress {
			specs[egress] = append(specs[egress], ruleSpec{spec.To, spec.Ports})
		}
	}
	compiled := &policy{selector: selector, rules: map[direction][]rule{}}
	for dir, list := range specs {
		compiled.rules[dir] = make([]rule, len(list))
		for index, spec := range list {
			if compiled.rules[dir][index], err = s.compileRule(object.Namespace, dir, spec.peers, spec.ports); err != nil {
				return nil, err
			}
		}
	}
	return compiled, nil
}

func (s *State) compileRule(namespace string, dir direction, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) (rule, error) {
	compiled := rule{ports: ports}
	if len(peers) == 0 {
		compiled.peers = []match{{}}
	}
	var addresses []netip.Addr
	for _, peer := range peers {
		if peer.IPBlock != nil {
			block, err := matchIPBlock(dir, peer.IPBlock)
			if err != nil {
				return compiled, err
			}
			compiled.peers = append(compiled.peers, block)
			continue
		}
		pods, err := s.selectPods(namespace, peer)
		if err != nil {
			return compiled, err
		}
		for _, pod := range pods {
			addresses = append(addresses, getAddresses(pod)...)
		}
	}
	for _, f := range families {
		var elements []string
		for _, address := range f.filter(addresses) {
			elements = append(elements, address.String())
		}
		compiled.peers = appendSetMatch(compiled.peers, f.protocol+" "+dir.peerField, f.addressType, elements)
	}
	if dir == egress && slices.ContainsFunc(ports, isNamedPort) {
		compiled.namedPorts = s.matchNamedPorts(ports)
	}
	return compiled, nil
}

func (s *State) selectPods(policyNamespace string, peer networkingv1.NetworkPolicyPeer) ([]*corev1.Pod, error) {
	podSelector, err := metav1.LabelSelectorAsSelector(new(ptr.Deref(peer.PodSelector, metav1.LabelSelector{})))
	if err != nil {
		return nil, err
	}
	namespaces := []string{policyNamespace}
	if peer.NamespaceSelector != nil {
		namespaceSelector, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
		if err != nil {
			return nil, err
		}
		namespaces = slices.DeleteFunc(slices.Collect(maps.Keys(s.namespaceLabels)), func(name string) bool {
			return !namespaceSelector.Matches(s.namespaceLabels[name])
		})
	}
	var pods []*corev1.Pod
	for _, namespace := range namespaces {
		for _, pod := range s.podsByNamespace[namespace] {
			if podSelector.Matches(labels.Set(pod.Labels)) {
				pods = append(pods, pod)
			}
		}
	}
	return pods, nil
}

func matchIPBlock(dir direction, block *networkingv1.IPBlock) (match, error) {
	var expressions []string
	for index, cidr := range append([]string{block.CIDR}, block.Except...) {
		// The API server has accepted CIDRs with leading zeros and with host bits.
		_, subnet, err := netutils.ParseCIDRSloppy(cidr)
		if err != nil {
			return match{}, err
		}
		protocol, operator := "ip6", "!="
		if netutils.IsIPv4CIDR(subnet) {
			protocol = "ip"
		}
		if index == 0 {
			operator = "=="
		}
		expressions = append(expressions, fmt.Sprintf("%s %s %s %s", protocol, dir.peerField, operator, subnet))
	}
	return match{expression: strings.Join(expressions, " ")}, nil
}

// matchNamedPorts matches packets to any pod, on the numbers that this pod gives the names among ports.
func (s *State) matchNamedPorts(ports []networkingv1.NetworkPolicyPort) (matches []match) {
	for _, f := range families {
		var elements []string
		for _, pods := range s.podsByNamespace {
			for _, pod := range pods {
				for _, port := range ports {
					for _, number := range resolveNamedPort(pod, port) {
						for _, address := range f.filter(getAddresses(pod)) {
							elements = append(elements, fmt.Sprintf("%s . %d . %d", address, getProtocolNumber(port), number))
						}
					}
				}
			}
		}
		key := f.protocol + " daddr . meta l4proto . th dport"
		matches = appendSetMatch(matches, key, f.addressType+" . inet_proto . inet_service", elements)
	}
	return matches
}

// appendSetMatch adds a lookup of key in a set, unless it is empty. Rules with equal elements share one set.
func appendSetMatch(matches []match, key, keyType string, elements []string) []match {
	if len(elements) == 0 {
		return matches
	}
	joined := strings.Join(slices.Compact(slices.Sorted(slices.Values(elements))), ", ")
	name := "set_" + fields.Digest(joined)
	return append(matches, match{
		expression: key + " @" + name, set: fmt.Sprintf("set %s { type %s; elements = { %s }; }", name, keyType, joined),
	})
}

func isNamedPort(port networkingv1.NetworkPolicyPort) bool {
	return port.Port != nil && port.Port.Type == intstr.String
}

func resolveNamedPort(pod *corev1.Pod, port networkingv1.NetworkPolicyPort) (numbers []int32) {
	for _, container := range pod.Spec.Containers {
		for _, declared := range container.Ports {
			if isNamedPort(port) && declared.Name == port.Port.StrVal && declared.Protocol == ptr.Deref(port.Protocol, corev1.ProtocolTCP) {
				numbers = append(numbers, declared.ContainerPort)
			}
		}
	}
	return numbers
}

// Numbers do not depend on /etc/protocols, which a node image may lack.
var protocolNumbers = map[corev1.Protocol]int{corev1.ProtocolTCP: 6, corev1.ProtocolUDP: 17, corev1.ProtocolSCTP: 132}

func getProtocolNumber(port networkingv1.NetworkPolicyPort) int {
	return protocolNumbers[ptr.Deref(port.Protocol, corev1.ProtocolTCP)]
}

func getAddresses(pod *corev1.Pod) (addresses []netip.Addr) {
	for _, podIP := range pod.Status.PodIPs {
		if address, err := netip.ParseAddr(podIP.IP); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
