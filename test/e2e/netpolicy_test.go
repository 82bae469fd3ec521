//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
)

func formatPolicy(namespace, spec string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: %s, name: %s}, spec: {%s}}\n---\n",
		namespace, "policy-"+rand.String(5), spec)
}

// matrixPod has the label pod=NAME. Its port "named" is 9001 if its name is a, and otherwise 9002.
type matrixPod struct {
	namespace, name string
	addresses       []string
}

// flow is one cell of the connectivity matrix.
type flow struct {
	// from and to are NAMESPACE/NAME, and port is PROTOCOL/NUMBER.
	from, to, port string
	isIPv6         bool
}

var matrixPorts = []string{"tcp/8080", "udp/8080", "tcp/9000", "tcp/9001", "tcp/9002"}

func (p matrixPod) String() string { return p.namespace + "/" + p.name }

// findMismatches tries every flow, and returns those whose result differs from isAllowed.
func findMismatches(workload kubectl, pods []matrixPod, isAllowed func(flow) bool) (mismatches []string) {
	var mutex sync.Mutex
	var group sync.WaitGroup
	for _, from := range pods {
		group.Go(func() {
			var flows []flow
			arguments := []string{"exec", "--namespace", from.namespace, from.name, "--", "/probe", "connect"}
			for _, to := range pods {
				for _, address := range to.addresses {
					for _, port := range matrixPorts {
						protocol, number, _ := strings.Cut(port, "/")
						arguments = append(arguments, protocol+"/"+net.JoinHostPort(address, number))
						flows = append(flows, flow{from.String(), to.String(), port, strings.Contains(address, ":")})
					}
				}
			}
			results, err := workload.try("", arguments...)
			mutex.Lock()
			defer mutex.Unlock()
			if len(results) != len(flows) {
				mismatches = append(mismatches, fmt.Sprint(from, ": ", results, err))
				return
			}
			for index, f := range flows {
				if expected := f.from == f.to || isAllowed(f); expected != (results[index] == '+') {
					mismatches = append(mismatches, fmt.Sprintf("%+v: expected allowed=%t", f, expected))
				}
			}
		})
	}
	group.Wait()
	return mismatches
}

func TestNetworkPolicy(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	u := newUser(t)
	u.run(t, "up", "--workers", "2", "--ip-family", "dual")
	u.run(t, "load", "dev", probeImage)
	workers, k := listWorkers(t, u.current), u.current
	expectNoRules := func(g *WithT) {
		for _, worker := range workers {
			g.Eventually(inContainer(worker, "nft list tables; cat /etc/cni/net.d/*")).WithTimeout(time.Minute).
				ShouldNot(MatchRegexp("capdock.policy"))
		}
	}
	expectNoRules(NewWithT(t))

	pods := []matrixPod{{namespace: "one", name: "a"}, {namespace: "one", name: "b"}, {namespace: "two", name: "a"}, {namespace: "two", name: "b"}}
	for _, namespace := range []string{"one", "two"} {
		k.run(t, "create", "namespace", namespace)
		NewWithT(t).Eventually(k.get("{.metadata.name}", "serviceaccount/default", "--namespace", namespace)).ShouldNot(BeEmpty())
	}
	for index, pod := range pods {
		// Each namespace and each name is on both nodes.
		k.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {pod: %[2]s}}, spec: {nodeName: %s,
			containers: [{name: probe, image: %q, imagePullPolicy: Never, ports: [{name: named, containerPort: %d}]}]}}`,
			pod.namespace, pod.name, workers[(index+index/2)%2], probeImage, 9001+index%2))
	}
	k.run(t, "wait", "pods", "--all-namespaces", "--selector=pod", "--for", "condition=Ready", "--timeout", "2m")
	readAddresses := func() {
		for index, pod := range pods {
			pods[index].addresses = strings.Fields(k.value(t, "{.status.podIPs[*].ip}", "pod/"+pod.name, "--namespace", pod.namespace))
			NewWithT(t).Expect(pods[index].addresses).To(HaveLen(2))
		}
	}
	readAddresses()

	inOne := func(pod string) bool { return strings.HasPrefix(pod, "one/") }
	const selectsTwo = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: two}}"
	twoB := pods[3].addresses
	for _, test := range []struct {
		name, policies string
		isAllowed      func(flow) bool
	}{
		{"deny all ingress", formatPolicy("one", "podSelector: {}"), func(f flow) bool { return !inOne(f.to) }},
		{"deny all egress", formatPolicy("one", "podSelector: {}, policyTypes: [Egress]"), func(f flow) bool { return !inOne(f.from) }},
		{
			"an empty rule allows everything", formatPolicy("one", "podSelector: {}, ingress: [{}], egress: [{}, {ports: [{protocol: SCTP, port: 1}]}]") +
				formatPolicy("two", "podSelector: {matchLabels: {pod: a}}"),
			func(f flow) bool { return f.to != "two/a" },
		},
		{
			"a pod selector applies to the policy's namespace",
			formatPolicy("one", "podSelector: {matchLabels: {pod: a}}, ingress: [{from: [{podSelector: {matchLabels: {pod: b}}}]}]"),
			func(f flow) bool { return f.to != "one/a" || f.from == "one/b" },
		},
		{
			"a namespace selector", formatPolicy("one", "podSelector: {}, ingress: [{from: [{"+selectsTwo+"}]}]"),
			func(f flow) bool { return !inOne(f.to) || !inOne(f.from) },
		},
		{
			"both selectors in one peer",
			formatPolicy("one", "podSelector: {}, policyTypes: [Egress], egress: [{to: [{"+selectsTwo+", podSelector: {matchExpressions: [{key: pod, operator: NotIn, values: [b]}]}}]}]"),
			func(f flow) bool { return !inOne(f.from) || f.to == "two/a" },
		},
		{
			"a peer that selects no pod", formatPolicy("one", "podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {pod: absent}}}]}]"),
			func(f flow) bool { return !inOne(f.to) },
		},
		{
			"ingress from an ipBlock of each family",
			formatPolicy("one", fmt.Sprintf("podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 0.0.0.0/0, except: [%s/32]}}, {ipBlock: {cidr: '%s/128'}}]}]", twoB[0], twoB[1])),
			func(f flow) bool { return !inOne(f.to) || (f.from == "two/b") == f.isIPv6 },
		},
		{
			"egress to an ipBlock of one family",
			formatPolicy("one", fmt.Sprintf("podSelector: {}, policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: '::/0', except: ['%s/128']}}]}]", twoB[1])),
			func(f flow) bool { return !inOne(f.from) || (f.isIPv6 && f.to != "two/b") },
		},
		{
			"a port range and a protocol", formatPolicy("one", "podSelector: {}, ingress: [{ports: [{port: 9000, endPort: 9001}, {protocol: UDP}]}]"),
			func(f flow) bool {
				return !inOne(f.to) || slices.Contains([]string{"tcp/9000", "tcp/9001", "udp/8080"}, f.port)
			},
		},
		{
			"a named port on ingress", formatPolicy("one", "podSelector: {}, ingress: [{ports: [{port: named}]}]"),
			func(f flow) bool {
				return !inOne(f.to) || f.port == map[string]string{"one/a": "tcp/9001", "one/b": "tcp/9002"}[f.to]
			},
		},
		{
			"a named port on egress", formatPolicy("one", "podSelector: {}, policyTypes: [Egress], egress: [{to: [{"+selectsTwo+"}], ports: [{port: named}]}]"),
			func(f flow) bool {
				return !inOne(f.from) || f.port == map[string]string{"two/a": "tcp/9001", "two/b": "tcp/9002"}[f.to]
			},
		},
		{
			"policies add up, and both ends must allow",
			formatPolicy("two", "podSelector: {}, ingress: [{ports: [{port: 8080}]}]") + formatPolicy("two", "podSelector: {}, ingress: [{ports: [{port: 9000}]}]") +
				formatPolicy("one", "podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: 9000, endPort: 9002}]}]"),
			func(f flow) bool {
				return (inOne(f.to) || f.port == "tcp/8080" || f.port == "tcp/9000") && (!inOne(f.from) || strings.HasPrefix(f.port, "tcp/900"))
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			k.apply(t, test.policies)
			defer k.run(t, "delete", "networkpolicies", "--all", "--all-namespaces")
			NewWithT(t).Eventually(findMismatches).WithArguments(k, pods, test.isAllowed).WithTimeout(20 * time.Second).Should(BeEmpty())
		})
	}

	phase(t, "a new pod is isolated from its first packet, and through a Service", func(t *testing.T, g *WithT) {
		k.run(t, "expose", "pod/a", "--namespace=two", "--port=80", "--target-port=8080")
		service := "tcp/" + k.value(t, "{.spec.clusterIP}", "service/a", "--namespace=two") + ":80"
		k.apply(t, formatPolicy("one", "podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: 9000}]}]"))
		connect := func(namespace, pod string) func() (string, error) {
			return func() (string, error) {
				return k.try("", "exec", "--namespace", namespace, pod, "--", "/probe", "connect", service)
			}
		}
		g.Eventually(connect("one", "a")).Should(Equal("-"))
		g.Eventually(connect("two", "b")).Should(Equal("+"))
		g.Expect(connect("two", "a")()).To(Equal("+"))
		runOnce := func(namespace, name string) string {
			k.run(t, "run", name, "--namespace", namespace, "--restart=Never", "--image", probeImage, "--image-pull-policy=Never",
				"--", "connect", service, "tcp/"+twoB[0]+":9000")
			k.run(t, "wait", "pod/"+name, "--namespace", namespace, "--for", "jsonpath={.status.phase}=Succeeded", "--timeout", "1m")
			return k.run(t, "logs", name, "--namespace", namespace)
		}
		g.Expect(runOnce("one", "first")).To(Equal("-+"))

		// Without the provider, a new pod gets no traffic where there is a policy, and is unaffected elsewhere.
		docker(t, "pause", "capdock-manager")
		defer docker(t, "unpause", "capdock-manager")
		g.Expect(runOnce("one", "second")).To(Equal("--"))
		g.Expect(runOnce("two", "third")).To(Equal("++"))
	})

	phase(t, "rules follow a change of labels, and hold after a restart", func(t *testing.T, g *WithT) {
		k.run(t, "delete", "networkpolicies", "--all", "--all-namespaces")
		k.apply(t, formatPolicy("one", "podSelector: {}, ingress: [{from: [{namespaceSelector: {matchLabels: {trusted: 'yes'}}}]}]")+
			formatPolicy("kube-system", "podSelector: {}, ingress: [{from: [{namespaceSelector: {}}]}]"))
		g.Eventually(findMismatches).WithArguments(k, pods, func(f flow) bool { return !inOne(f.to) }).WithTimeout(time.Minute).Should(BeEmpty())
		k.run(t, "label", "namespace/two", "trusted=yes")
		isAllowed := func(f flow) bool { return !inOne(f.to) || !inOne(f.from) }
		g.Eventually(findMismatches).WithArguments(k, pods, isAllowed).WithTimeout(time.Minute).Should(BeEmpty())
		u.run(t, "stop", "dev")
		u.run(t, "start", "dev")
		readAddresses()
		g.Expect(findMismatches(k, pods, isAllowed)).To(BeEmpty())
	})

	phase(t, "nothing is left after the last policy", func(t *testing.T, g *WithT) {
		k.run(t, "delete", "networkpolicies", "--all", "--all-namespaces")
		expectNoRules(g)
		g.Expect(findMismatches(k, pods, func(flow) bool { return true })).To(BeEmpty())
	})
}
