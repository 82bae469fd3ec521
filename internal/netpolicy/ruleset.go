package netpolicy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capdock/capdock/internal/network"
)

// family is an IP family in nftables' terms.
type family struct {
	protocol, addressType string
	bitCount              int
}

var families = []family{{"ip", "ipv4_addr", 32}, {"ip6", "ipv6_addr", 128}}

func (f family) filter(addresses []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(addresses), func(address netip.Addr) bool { return address.BitLen() != f.bitCount })
}

// ruleset is one node's rules. plugin.sh describes the formats of verdicts and pods.
type ruleset struct {
	localAddresses []netip.Addr
	sets           sets.Set[string]
	// chains maps names to rules. Pods with equal rules share a chain.
	chains         map[string]string
	verdicts, pods []string
}

func (s *State) buildRuleset(nodeName string, localAddresses []netip.Addr) *ruleset {
	r := &ruleset{localAddresses: localAddresses, sets: sets.New[string](), chains: map[string]string{}}
	for _, namespace := range slices.Sorted(maps.Keys(s.policiesByNamespace)) {
		for _, dir := range directions {
			if slices.ContainsFunc(s.policiesByNamespace[namespace], func(p *policy) bool { return p.rules[dir] != nil }) {
				r.verdicts = append(r.verdicts, fmt.Sprintf("%s/namespace/%s drop", dir.name, namespace))
			}
		}
	}
	for _, pod := range s.podsByNode[nodeName] {
		policies := s.policiesByNamespace[pod.Namespace]
		if len(policies) == 0 {
			continue
		}
		uid := cmp.Or(pod.Annotations[corev1.MirrorPodAnnotationKey], string(pod.UID))
		// Whoever can create a pod can set the annotation, and so could claim another pod's UID or inject text.
		if !staticPodUID.MatchString(uid) {
			uid = string(pod.UID)
		}
		for _, dir := range directions {
			r.verdicts = append(r.verdicts, fmt.Sprintf("%s/pod/%s/%s %s", dir.name, pod.Namespace, uid, r.addChain(pod, dir, policies)))
		}
		for _, address := range getAddresses(pod) {
			r.pods = append(r.pods, fmt.Sprintf("%s %s %s", address, pod.Namespace, uid))
		}
	}
	return r
}

var staticPodUID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// addChain adds the chain for one direction of a pod, if a policy isolates it, and returns the verdict for its packets.
func (r *ruleset) addChain(pod *corev1.Pod, dir direction, policies []*policy) (verdict string) {
	isolated := false
	var body strings.Builder
	for _, p := range policies {
		if p.rules[dir] == nil || !p.selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		isolated = true
		for _, allowed := range p.rules[dir] {
			for _, port := range matchPorts(pod, dir, allowed) {
				for _, peer := range allowed.peers {
					// nftables rejects a rule that matches both IP families.
					if port.set == "" || peer.expression == "" || getProtocol(port) == getProtocol(peer) {
						r.sets.Insert(peer.set, port.set)
						fmt.Fprintf(&body, "    %s %s accept\n", peer.expression, port.expression)
					}
				}
			}
		}
	}
	if !isolated {
		return "accept"
	}
	name := fmt.Sprintf("pod_%.12x", sha256.Sum256([]byte(body.String())))
	r.chains[name] = body.String() + "    drop\n"
	return "jump " + name
}

func getProtocol(m match) string {
	protocol, _, _ := strings.Cut(m.expression, " ")
	return protocol
}

func matchPorts(pod *corev1.Pod, dir direction, allowed rule) []match {
	if len(allowed.ports) == 0 {
		return []match{{}}
	}
	matches := slices.Clone(allowed.namedPorts)
	add := func(format string, values ...any) {
		matches = append(matches, match{expression: fmt.Sprintf(format, values...)})
	}
	for _, port := range allowed.ports {
		switch protocol := getProtocolNumber(port); {
		case port.Port == nil:
			add("meta l4proto %d", protocol)
		case !isNamedPort(port) && ptr.Deref(port.EndPort, 0) > port.Port.IntVal:
			add("meta l4proto %d th dport %d-%d", protocol, port.Port.IntVal, *port.EndPort)
		case !isNamedPort(port):
			add("meta l4proto %d th dport %d", protocol, port.Port.IntVal)
		case dir == ingress:
			for _, number := range resolveNamedPort(pod, port) {
				add("meta l4proto %d th dport %d", protocol, number)
			}
		}
	}
	return matches
}

// formatTable returns the table without the elements of its verdict maps, which plugin.sh adds.
func (r *ruleset) formatTable() string {
	var text strings.Builder
	text.WriteString("table inet capdock_policy {\n")
	for _, declaration := range sets.List(r.sets.Delete("")) {
		fmt.Fprintf(&text, "  %s\n", declaration)
	}
	for _, name := range slices.Sorted(maps.Keys(r.chains)) {
		fmt.Fprintf(&text, "  chain %s {\n%s  }\n", name, r.chains[name])
	}
	for _, f := range families {
		fmt.Fprintf(&text, "  set self_%s { type %s . %[2]s; }\n", f.protocol, f.addressType)
		for _, dir := range directions {
			fmt.Fprintf(&text, "  map %s_%s { type %s : verdict; }\n", dir.name, f.protocol, f.addressType)
		}
	}
	// A packet must pass both base chains. They run after a Service address is translated and before masquerading,
	// and at a hook that IPVS does not bypass.
	for _, dir := range directions {
		fmt.Fprintf(&text, "  chain %s {\n    type filter hook postrouting priority 95;\n", dir.name)
		text.WriteString("    ct state established,related accept\n    ip6 hoplimit 255 meta l4proto 58 icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\n")
		for _, f := range families {
			if local := f.filter(r.localAddresses); len(local) > 0 {
				fmt.Fprintf(&text, "    %s saddr { %s } accept\n", f.protocol, network.JoinAddresses(local, ", "))
			}
			// A pod can always reach itself, through a Service too.
			fmt.Fprintf(&text, "    %s saddr . %[1]s daddr @self_%[1]s accept\n", f.protocol)
			fmt.Fprintf(&text, "    %s %s vmap @%s_%[1]s\n", f.protocol, dir.podField, dir.name)
		}
		text.WriteString("  }\n")
	}
	return text.String() + "}\n"
}
