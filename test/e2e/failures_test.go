//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// editTemplate returns the default template with each of the texts, in pairs, replaced once.
func editTemplate(t *testing.T, replacements ...string) string {
	t.Helper()
	text := manifest(t, "../../../templates/cluster-template.yaml")
	for pair := range slices.Chunk(replacements, 2) {
		NewWithT(t).Expect(text).To(ContainSubstring(pair[0]))
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

// These are lines of the default template that editTemplate can add fields after.
const (
	controlPlaneConfig = "  kubeadmConfigSpec:\n"
	apiServerConfig    = "      apiServer:\n"
	workerConfig       = "      format: cloud-config\n"
)

const badFeatureGate = apiServerConfig + "        extraArgs: [{name: feature-gates, value: NoSuchGate=true}]\n"

var failedMachine = regexp.MustCompile(`Error: (\S+): `)

// expectCrashReport runs "up", which must fail with expected, and logs the delay since the component's first failure.
// firstFailureScript prints that time in Unix seconds. It returns the name of the failed machine.
func (u *user) expectCrashReport(t *testing.T, file, expected, firstFailureScript string) string {
	t.Helper()
	g := NewWithT(t)
	output, code := u.try("", "up", "-f", file, "--timeout", "4m")
	endTime := time.Now()
	g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*Error: \S+: ` + expected))
	machine := failedMachine.FindStringSubmatch(output)[1]
	seconds, err := strconv.ParseInt(docker(t, "exec", machine, "bash", "-c", firstFailureScript), 10, 64)
	g.Expect(err).NotTo(HaveOccurred())
	t.Logf("up ended %.0f s after the first failure: %s", endTime.Sub(time.Unix(seconds, 0)).Seconds(), output[strings.LastIndex(output, "Error: "+machine):])
	return machine
}

const (
	firstKubeletExit = "journalctl --unit kubelet --output short-unix | grep --max-count 1 'Failed with result' | cut -d . -f 1"
	// The kubelet keeps only the last logs of a container, so the time is that of the pod's directory.
	firstAPIServerStart = "stat --format %W /var/log/pods/kube-system_kube-apiserver-*"
)

func TestCrashLoopsAndTheirCorrection(t *testing.T) {
	withoutTestbed(t)
	u := newUser(t)
	valid := u.write(t, "valid.yaml", editTemplate(t))
	badAPIServer := u.write(t, "api-server.yaml", editTemplate(t, apiServerConfig, badFeatureGate))
	const apiServerError = `kube-apiserver keeps failing.*capdock node replace dev \S+ -n default.*NoSuchGate`

	phase(t, "the first control plane node", func(t *testing.T, g *WithT) {
		failed := u.expectCrashReport(t, badAPIServer, apiServerError, firstAPIServerStart)
		management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}
		g.Eventually(management.condition("machine/"+failed, "InfrastructureReady")).WithTimeout(10 * time.Second).Should(ContainSubstring("NoSuchGate"))
		u.run(t, "up", "-f", valid)
		g.Expect(u.nodes(t, ".metadata.name")).To(And(HaveLen(2), Not(ContainElement(failed))))
	})

	phase(t, "a control plane node that has joined etcd is removed without loss of quorum", func(t *testing.T, g *WithT) {
		u.current.run(t, "create", "configmap", "kept")
		nodes := u.nodes(t, ".metadata.name")
		u.expectCrashReport(t, badAPIServer, apiServerError, firstAPIServerStart)
		u.run(t, "up", "-f", valid, "--timeout", "5m")
		g.Expect(u.nodes(t, ".metadata.name")).To(Equal(nodes))
		u.current.run(t, "delete", "configmap", "kept")
	})

	for name, argument := range map[string]string{"max-pods": "lots", "node-labels": "node-role.kubernetes.io/batch="} {
		phase(t, "a worker's kubelet with a bad "+name, func(t *testing.T, _ *WithT) {
			config := fmt.Sprintf("      joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: %s, value: %q}]}}\n", name, argument)
			file := u.write(t, "kubelet.yaml", renameWorkerConfig(editTemplate(t, workerConfig, config), name))
			u.expectCrashReport(t, file, "kubelet keeps failing.*"+strings.TrimSuffix(argument, "="), firstKubeletExit)
			u.run(t, "up", "-f", valid, "--timeout", "5m")
		})
	}

	phase(t, "containerd on a running node, with a secret in its error", func(t *testing.T, g *WithT) {
		worker := listWorkers(t, u.current)[0]
		const token = "abcdef.0123456789abcdef"
		docker(t, "exec", worker, "sh", "-c",
			`cp /etc/containerd/config.toml /root && sed -i '1i imports = ["/absent/`+token+`.toml"]' /etc/containerd/config.toml && systemctl restart containerd || true`)
		startTime, getStatus := time.Now(), func() string { return u.run(t, "status") }
		g.Eventually(getStatus).WithTimeout(time.Minute).Should(And(
			MatchRegexp(`(?s)ComponentCrashing.*containerd keeps failing.*/absent/\[redacted\]`), Not(ContainSubstring(token))))
		t.Logf("status showed it after %.0f s", time.Since(startTime).Seconds())
		docker(t, "exec", worker, "cp", "/root/config.toml", "/etc/containerd")
		g.Eventually(getStatus).WithTimeout(2 * time.Minute).Should(HavePrefix("dev  " + kubernetesVersion + "  Ready"))
	})

	phase(t, "a MachineDeployment that is taken out of the manifest, and a Deployment in it", func(t *testing.T, g *WithT) {
		text, _, _ := strings.Cut(editTemplate(t), "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment")
		output := u.run(t, "up", "-f", u.write(t, "edited.yaml", text+manifest(t, "web.yaml", "IMAGE", "web", "REPLICAS", "1")))
		g.Expect(output).To(MatchRegexp(`Warning: Deployment "web" .*nothing runs it`))
		g.Expect(output).To(MatchRegexp(`Warning: MachineDeployment dev-md-0 .* is kept.*kubectl delete machinedeployment dev-md-0 -n default`))
	})

	phase(t, "nodes that were removed while the cluster was stopped", func(t *testing.T, g *WithT) {
		nodes := u.nodes(t, ".metadata.name")
		u.run(t, "stop", "dev")
		docker(t, append([]string{"rm"}, nodes...)...)
		const advice = `quorum.*"capdock down dev -n default"`
		u.expectFailure(t, advice, "start", "dev")
		u.expectFailure(t, advice, "node", "replace", "dev", nodes[0])
		u.run(t, "down", "dev", "-n", "default")
		g.Expect(docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/cluster=dev")).To(BeEmpty())
	})
}

// renameWorkerConfig gives the KubeadmConfigTemplate a new name, which is what starts a rollout.
func renameWorkerConfig(text, name string) string {
	return regexp.MustCompile(`(kind: KubeadmConfigTemplate\s+(?:metadata:\s+)?name: )\S+`).ReplaceAllString(text, "${1}"+name)
}

func TestFirstControlPlaneIsReplacedUnderClusterctl(t *testing.T) {
	g, c := NewWithT(t), newCluster(t, "retry")
	valid := c.generate(t, 1, 0)
	c.management.apply(t, strings.Replace(valid, apiServerConfig, badFeatureGate, 1))
	g.Eventually(c.management.get(`{.items[*].status.conditions[?(@.type=="InfrastructureReady")].message}`, "machines")).
		WithTimeout(3 * time.Minute).Should(MatchRegexp(`(?s)kube-apiserver keeps failing.*kubectl delete machine \S+ -n ` + c.namespace + `.*NoSuchGate`))
	c.management.apply(t, valid)
	c.awaitNodes(t, 1)
}

func TestKubeadmSettings(t *testing.T) {
	withoutTestbed(t)
	u := newUser(t)

	phase(t, "bind ports, an appended KubeProxyConfiguration and a dot in the name", func(t *testing.T, g *WithT) {
		const config = controlPlaneConfig + `    initConfiguration: {localAPIEndpoint: {bindPort: 7443}}
    joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 7443}}}
    preKubeadmCommands:
      - |
        cat >>/run/kubeadm/kubeadm.yaml <<END
        ---
        apiVersion: kubeproxy.config.k8s.io/v1alpha1
        kind: KubeProxyConfiguration
        metricsBindAddress: 0.0.0.0:10249
        conntrack: {min: 12345}
        END
`
		file := u.write(t, "ports.yaml", editTemplate(t, controlPlaneConfig, config, "  clusterNetwork:\n", "  clusterNetwork:\n    apiServerPort: 8443\n"))
		u.run(t, "up", "team.a", "-f", file, "--control-planes", "3", "--workers", "0")
		g.Expect(u.current.value(t, `{.data.config\.conf}`, "configmap/kube-proxy", "--namespace=kube-system")).
			To(And(ContainSubstring("0.0.0.0:10249"), ContainSubstring("maxPerCore: 0"), ContainSubstring("min: 12345")))
		commands := u.current.value(t, "{..command}", "pods", "--namespace=kube-system", "--selector=component=kube-apiserver")
		g.Expect(regexp.MustCompile(`secure-port=\d+`).FindAllString(commands, -1)).To(ConsistOf("secure-port=7443", "secure-port=7443", "secure-port=7443"))
		management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}
		g.Expect(management.value(t, "{.spec.controlPlaneEndpoint.port}", "cluster/team.a")).To(Equal("8443"))
		g.Eventually(management.get("{.items[*].status.certificatesExpiryDate}", "machines")).Should(WithTransform(strings.Fields, HaveLen(3)))
		g.Expect(u.run(t, "up", "team.a")).To(ContainSubstring("Every node is tainted"))
		g.Expect(u.run(t, "status", "team.a")).To(ContainSubstring("NoSchedulableNode"))
		u.run(t, "down", "team.a")
	})

	phase(t, "without kube-proxy", func(t *testing.T, g *WithT) {
		file := u.write(t, "proxy.yaml", editTemplate(t, controlPlaneConfig, controlPlaneConfig+"    initConfiguration: {skipPhases: [addon/kube-proxy]}\n"))
		g.Expect(u.run(t, "up", "-f", file, "--workers", "0", "--timeout", "3m")).To(ContainSubstring("once you install kube-proxy"))
		g.Expect(u.run(t, "status", "--output", "json")).To(MatchRegexp(`"ready": false,\s+"actionRequired": true,\s+"reason": "WaitingForServiceProxy"`))
		u.run(t, "down", "dev")
	})

	phase(t, "a ClusterResourceSet that holds no CNI, and only an apiServerPort", func(t *testing.T, g *WithT) {
		file := u.write(t, "addons.yaml", editTemplate(t, "  clusterNetwork:\n", "  clusterNetwork:\n    apiServerPort: 8443\n",
			"${POD_NETWORK:=BuiltIn}", "None", "metadata:\n", "metadata:\n  labels: {addons: 'yes'}\n")+`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: addons}, data: {addons: '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "added"}}'}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: addons},
 spec: {clusterSelector: {matchLabels: {addons: 'yes'}}, resources: [{kind: ConfigMap, name: addons}]}}
`)
		g.Expect(u.run(t, "up", "-f", file, "--workers", "0", "--timeout", "3m")).To(ContainSubstring("once you install a CNI"))
		u.current.run(t, "get", "namespace/added")
		g.Expect(u.current.value(t, "{.ports[0].port}", "endpointslice/kubernetes")).To(Equal("8443"))
		g.Expect(u.run(t, "status")).To(ContainSubstring("WaitingForCNI"))
	})
}

func TestBadInputCreatesNothing(t *testing.T) {
	const network = "capdock-e2e-overlap"
	docker(t, "network", "create", "--subnet", "172.30.0.0/16", network)
	t.Cleanup(func() { docker(t, "network", "rm", network) })
	before, u := everythingInDocker(t), newUser(t)
	const podCIDR = `${POD_CIDR:=["10.244.0.0/16"]}`
	mount := func(hostPath, containerPath string) string {
		return strings.ReplaceAll(editTemplate(t), "spec: {}", fmt.Sprintf("spec: {extraMounts: [{hostPath: %s, containerPath: %s}]}", hostPath, containerPath))
	}
	for expected, text := range map[string]string{
		`172.30.0.0/18.* overlaps subnet 172.30.0.0/16`:  editTemplate(t, podCIDR, "[172.30.0.0/18]", "  network:\n", "  network:\n    name: "+network+"\n"),
		`10.244.0.0/24.* capacity for 1 of the 2 nodes`:  editTemplate(t, podCIDR, "[10.244.0.0/24]"),
		`"/srv/cache" at /var/lib/containerd on 2 nodes`: mount("/srv/cache", "/var/lib/containerd"),
	} {
		output, code := u.try(text, "up", "-f", "-")
		NewWithT(t).Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp("^2 Error: .*" + expected))
	}

	// The missing image ends the command after its warnings.
	for hostPath, expected := range map[string]string{u.home + "/absent": "does not exist", "data": "is not absolute"} {
		output, _ := u.try(mount(hostPath, "/data"), "up", "-f", "-", "--kubernetes", "v0.0.1")
		NewWithT(t).Expect(output).To(HavePrefix("Warning: hostPath %q %s", hostPath, expected))
	}

	// A read-only mount applies to root too.
	output, err := try("", "unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount --bind -o ro "$1" "$1" && KUBECONFIG=$1/kubeconfig "$0" up 2>&1; echo $?`, u.binary, u.home)
	NewWithT(t).Expect(output, err).To(MatchRegexp(`(?s)cannot write kubeconfig .*read-only.*set KUBECONFIG.*2$`))
	NewWithT(t).Expect(everythingInDocker(t)).To(ConsistOf(before))
}
