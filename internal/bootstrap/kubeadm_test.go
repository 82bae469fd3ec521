package bootstrap

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func adapt(g Gomega, version, config string) (*Program, []string) {
	program, target := &Program{ProviderID: instance.ProviderID}, instance
	target.KubernetesVersion = version
	adapted, err := program.adaptKubeadmConfig([]byte(config), target)
	g.Expect(err).NotTo(HaveOccurred())
	return program, strings.Split(string(adapted), "---\n")
}

// S25
func TestInitConfigurationV1Beta4(t *testing.T) {
	g := NewWithT(t)
	_, documents := adapt(g, "v1.34.3", `---
{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, futureField: "1.10"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  ignorePreflightErrors: [NumCPU]
  kubeletExtraArgs: [{name: fail-swap-on, value: "true"}, {name: v, value: "2"}]
`)
	g.Expect(documents).To(HaveExactElements(
		MatchYAML(`{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, futureField: "1.10"}`),
		MatchYAML(`
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: /etc/capdock/kubeadm-patches}
nodeRegistration:
  criSocket: unix:///var/run/containerd/containerd.sock
  ignorePreflightErrors: [NumCPU, SystemVerification, Swap, FileContent--proc-sys-net-bridge-bridge-nf-call-iptables, ImagePull]
  kubeletExtraArgs:
  - {name: v, value: "2"}
  - {name: cgroup-root, value: /kubelet}
  - {name: eviction-hard, value: "nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%"}
  - {name: fail-swap-on, value: "false"}
  - {name: image-gc-high-threshold, value: "100"}
  - {name: provider-id, value: "docker:////dev-0"}
  - {name: runtime-cgroups, value: /system.slice/containerd.service}
`),
		MatchYAML(`{apiVersion: kubeproxy.config.k8s.io/v1alpha1, kind: KubeProxyConfiguration, conntrack: {maxPerCore: 0}}`),
	))
}

func TestJoinConfigurationV1Beta3KeepsTheUsersChoices(t *testing.T) {
	g := NewWithT(t)
	program, documents := adapt(g, "v1.30.0", `
apiVersion: kubeadm.k8s.io/v1beta3
kind: JoinConfiguration
nodeRegistration: {criSocket: "unix:///crio.sock", ignorePreflightErrors: [all], kubeletExtraArgs: {provider-id: "own://id"}}
`)
	g.Expect(program.ProviderID).To(Equal("own://id"))
	g.Expect(documents).To(ConsistOf(And(
		ContainSubstring("provider-id: own://id"), ContainSubstring(`fail-swap-on: "false"`), ContainSubstring("crio.sock"), Not(ContainSubstring("SystemVerification")),
	)))
}

func TestUsersKubeProxyConfigurationIsMergedInto(t *testing.T) {
	g := NewWithT(t)
	_, documents := adapt(g, "v1.35.0", "kind: InitConfiguration\n---\n{kind: KubeProxyConfiguration, mode: nftables}")
	g.Expect(documents).To(HaveExactElements(
		ContainSubstring("fail-cgroupv1"),
		MatchYAML("{kind: KubeProxyConfiguration, mode: nftables, conntrack: {maxPerCore: 0}}"),
	))
}

func TestNodeAddressesAreGivenUnlessTheDataHasItsOwn(t *testing.T) {
	target := instance
	target.NodeAddresses = []string{"fd00::7", "192.0.2.7"}
	ours, advertised := ContainSubstring("fd00::7,192.0.2.7\n"), ContainSubstring("advertiseAddress: fd00::7\n")
	for config, want := range map[string]OmegaMatcher{
		"kind: InitConfiguration":                       And(ours, advertised),
		"{kind: JoinConfiguration, controlPlane: null}": And(ours, MatchRegexp(`controlPlane:\s+localAPIEndpoint:`), advertised),
		"kind: JoinConfiguration":                       And(ours, Not(advertised)),
		`{kind: InitConfiguration, localAPIEndpoint: {advertiseAddress: "::"}, nodeRegistration: {kubeletExtraArgs: [{name: node-ip, value: "::"}]}}`: Not(ContainSubstring("fd00")),
	} {
		NewWithT(t).Expect((&Program{}).adaptKubeadmConfig([]byte(config), target)).To(want, config)
	}
}

func TestAPIServerPort(t *testing.T) {
	for name, test := range map[string]struct {
		config                    string
		clusterPort, expectedPort int32
	}{
		"the Cluster's port":         {"{kind: InitConfiguration}", 8443, 8443},
		"the configuration's own":    {"{kind: InitConfiguration, localAPIEndpoint: {bindPort: 7443}}", 8443, 7443},
		"a control plane that joins": {"{kind: JoinConfiguration, controlPlane: {localAPIEndpoint: {bindPort: 7443}}}", 0, 7443},
		"a worker":                   {"{kind: JoinConfiguration}", 8443, 0},
		"the default needs no rule":  {"{kind: InitConfiguration}", 6443, 0},
	} {
		g, program, target := NewWithT(t), &Program{}, instance
		target.APIServerPort = test.clusterPort
		adapted, err := program.adaptKubeadmConfig([]byte(test.config), target)
		g.Expect(err).NotTo(HaveOccurred())
		if test.expectedPort == 0 {
			g.Expect(program.Steps).NotTo(ContainElement(HaveField("Command", ContainSubstring("DNAT"))), name)
			continue
		}
		g.Expect(string(adapted)).To(ContainSubstring("bindPort: %d", test.expectedPort), name)
		g.Expect(program.Steps).To(ContainElement(And(
			HaveField("EveryBoot", true), HaveField("Command", ContainSubstring("--to-destination :%d", test.expectedPort)))), name)
	}
}

func TestMergeKubeProxyScript(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "kubeadm.yaml")
	const proxy = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
	g.Expect(os.WriteFile(file, []byte("---\nkind: InitConfiguration\n---\n"+proxy+"conntrack: {maxPerCore: 0}\n"+
		"--- # appended\n"+proxy+"mode: nftables\nconntrack: {maxPerCore: 9, min: 5}\n---\nkind: KubeletConfiguration"), 0o600)).To(Succeed())
	command := exec.Command("sh", "-c", mergeKubeProxyScript+`merge_kube_proxy "$0"`, file)
	command.Env = append(os.Environ(), "PATH="+os.Getenv("KUBEBUILDER_ASSETS")+":"+os.Getenv("PATH"), "KUBECONFIG=/dev/null")
	g.Expect(command.CombinedOutput()).To(BeEmpty())
	merged, err := os.ReadFile(file)
	g.Expect(strings.Split(string(merged), "---\n"), err).To(HaveExactElements(
		MatchYAML("kind: InitConfiguration"), MatchYAML("kind: KubeletConfiguration"),
		MatchYAML(proxy+"mode: nftables\nconntrack: {maxPerCore: 0, min: 5}"),
	))
}

func TestCompile_MergesKubeProxyBeforeInit(t *testing.T) {
	g := NewWithT(t)
	program, err := Compile([]byte("runcmd: [echo first, kubeadm init --config /run/kubeadm/kubeadm.yaml]"), "", instance)
	g.Expect(program.Steps, err).To(HaveExactElements(
		HaveField("Command", "echo first\n"), HaveField("Command", HaveSuffix("merge_kube_proxy /run/kubeadm/kubeadm.yaml\n")),
		HaveField("Command", HavePrefix("kubeadm init"))))
	program, err = Compile([]byte(`{"ignition": {"version": "2.3.0"}, "storage": {"files": [{"filesystem": "root", "path": "/etc/kubeadm.sh",
		"contents": {"source": "data:,echo%20first%0Akubeadm%20init%20--config%20/etc/kubeadm.yml%0A"}}]}}`), "ignition", instance)
	g.Expect(string(program.Steps[0].Input), err).To(MatchRegexp(`(?s)^echo first\n.*merge_kube_proxy /etc/kubeadm.yml\nkubeadm init`))
}

func TestCompile_LimitsAliasExpansion(t *testing.T) {
	data := "bootcmd: [&long " + strings.Repeat("x", 500<<10) + "]\nruncmd: [" + strings.Repeat("*long, ", 10000) + "]"
	NewWithT(t).Expect(Compile([]byte(data), "", instance)).Error().To(MatchError(ContainSubstring("aliases expand")))
}
