package bootstrap

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyAControlPlaneWithNoPatchesOfItsOwnGetsOurs(t *testing.T) {
	for name, c := range map[string]struct {
		version, config string
		want            OmegaMatcher
	}{
		"the first member": {"v1.34.3", "kind: InitConfiguration", ConsistOf(HaveField("Command", And(
			ContainSubstring(`"failureThreshold":250`), ContainSubstring("--kube-api-burst"), ContainSubstring("corednsdeployment"),
		)))},
		"before kubeadm patched CoreDNS": {"v1.30.0", "kind: InitConfiguration", ConsistOf(HaveField("Command", Not(ContainSubstring("coredns"))))},
		"a later member keeps its timeout": {
			"v1.34.3", "{kind: JoinConfiguration, controlPlane: {}, timeouts: {controlPlaneComponentHealthCheck: 10m}}",
			ConsistOf(HaveField("Command", And(ContainSubstring(`"failureThreshold":610`), Not(ContainSubstring("--kube-api-burst"))))),
		},
		"the user's own rate limit": {
			"v1.34.3", "kind: InitConfiguration\n---\n{kind: ClusterConfiguration, controllerManager: {extraArgs: [{name: kube-api-qps, value: '1'}]}}",
			ConsistOf(HaveField("Command", Not(ContainSubstring("--kube-api-burst")))),
		},
		"an unknown timeout": {"v1.30.0", "{apiVersion: kubeadm.k8s.io/v1beta3, kind: JoinConfiguration, controlPlane: {}}", BeEmpty()},
		"a worker":           {"v1.34.3", "kind: JoinConfiguration", BeEmpty()},
		"the user's patches": {"v1.34.3", "{kind: InitConfiguration, patches: {directory: /mine}}", BeEmpty()},
		"an API without any": {"v1.21.0", "{apiVersion: kubeadm.k8s.io/v1beta2, kind: InitConfiguration}", BeEmpty()},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			program, documents := adapt(g, c.version, c.config)
			g.Expect(program.Steps).To(c.want)
			if len(program.Steps) == 0 {
				g.Expect(documents[0]).NotTo(ContainSubstring(patchDirectory))
			}
		})
	}
}

func TestJoinWaitsForItsTokensSignature(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 3 {
			_, _ = fmt.Fprint(w, `{"data":{"jws-kubeconfig-abcdef":""}}`)
		}
	}))
	defer server.Close()
	program := compile(g, fmt.Sprintf(`
write_files:
  - path: /run/kubeadm/kubeadm-join-config.yaml
    content: '{kind: JoinConfiguration, discovery: {bootstrapToken: {apiServerEndpoint: "%s", token: abcdef.0123456789abcdef}}}'
runcmd: [echo before, kubeadm join --config x, echo after]`, server.Listener.Addr()))

	g.Expect(stepNames(program)[1:]).To(HaveExactElements("runcmd[0]", "preparations to join", "runcmd[1] (kubeadm join)", "runcmd[2]"))
	script := program.Steps[2].Command
	g.Expect(script).NotTo(ContainSubstring("0123456789abcdef"))
	g.Expect(exec.Command("sh", "-c", script).Run()).To(Succeed())
	g.Expect(requests.Load()).To(BeEquivalentTo(3))
}
