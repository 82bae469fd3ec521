//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const (
	noSettings   = "{}"
	plainKubeadm = "format: cloud-config"
)

// addMachine adds a worker, given its DockerMachine's and its KubeadmConfig's spec as YAML, and returns a reader of its Ready condition.
func (c *cluster) addMachine(t *testing.T, name, version, dockerSpec, kubeadmSpec string) func() (string, error) {
	t.Helper()
	inline := func(spec string) string {
		converted, err := yaml.YAMLToJSON([]byte(spec))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return string(converted)
	}
	c.management.apply(t, manifest(t, "machine.yaml",
		"NAME", name, "CLUSTER", c.name, "VERSION", version, "DOCKER_SPEC", inline(dockerSpec), "KUBEADM_SPEC", inline(kubeadmSpec)))
	t.Cleanup(func() { c.management.run(t, "delete", "machine", name, "--ignore-not-found", "--timeout", "3m") })
	return c.management.condition("dockermachine/"+name, "Ready")
}

var provider = kubectl{"--namespace", "capd-system"}

func TestMachines(t *testing.T) {
	c := newCluster(t, "nodes")
	c.management.apply(t, c.generate(t, 1, 0))
	c.awaitNodes(t, 1)

	t.Run("S9 S10 every cloud-config module", func(t *testing.T) {
		g := NewWithT(t)
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write([]byte("unpacked"))
		g.Expect(writer.Close()).To(Succeed())
		const name = "nodes-modules"
		ready := c.addMachine(t, name, kubernetesVersion, noSettings, manifest(t, "every-module.yaml", "PACKED", base64.StdEncoding.EncodeToString(packed.Bytes())))
		g.Eventually(ready).Should(Or(HavePrefix("True"), ContainSubstring("Failed")))
		g.Expect(ready()).To(HavePrefix("True"))

		inNode := func(script string) string { return docker(t, "exec", name, "sh", "-c", script) }
		g.Expect(inNode("cat /var/order")).To(Equal("bootcmd\nruncmd over /mnt/scratch\npost"))
		g.Expect(inNode("cat /etc/e2e/hostname")).To(Equal(name + " {{ .NotJinja }} ${#list[@]}"))
		g.Expect(inNode("stat -c '%U:%G %a' /etc/e2e/it*; cat /etc/e2e/it*")).To(Equal("ada:ops 640\nunpacked"))
		g.Expect(inNode("id -nG ada; cat /etc/sudoers.d/* ~ada/.ssh/authorized_keys")).
			To(Equal("ada adm ops\nada ALL=(ALL) NOPASSWD:ALL\nssh-ed25519 AAAAC3 ada@example.com"))
		g.Expect(c.management.condition("dockermachine/"+name, "BootstrapDataApplied")()).
			To(MatchRegexp(`^False.*/var/lib/etcddisk.*disk_setup.*fs_setup.*ntp`))

		// With an external cloud provider, the Node waits for us to initialize it.
		address := c.management.value(t, `{.status.addresses[?(@.type=="InternalIP")].address}`, "dockermachine/"+name)
		g.Eventually(c.workload.get(`{.spec.taints}{.status.addresses[?(@.type=="InternalIP")].address}`, "node/"+name)).Should(Equal(address))
	})

	t.Run("Ignition", func(t *testing.T) {
		g := NewWithT(t)
		const settings = "{format: ignition, users: [{name: ada}], files: [{path: /etc/note, content: a+b, owner: ada, permissions: '0600'}], preKubeadmCommands: [%s]}"
		good := c.addMachine(t, "nodes-ignited", kubernetesVersion, noSettings, fmt.Sprintf(settings, "grep a+b /etc/note"))
		bad := c.addMachine(t, "nodes-damp", kubernetesVersion, noSettings, fmt.Sprintf(settings, "ls /no-spark"))
		g.Eventually(bad).Should(MatchRegexp(`(?s)^False BootstrapFailed: Step systemd units kubeadm.service failed.*no-spark`))
		g.Eventually(good).Should(Or(HavePrefix("True"), ContainSubstring("Failed")))
		g.Expect(good()).To(HavePrefix("True"))
		g.Eventually(c.management.condition("machine/nodes-ignited", "NodeReady")).Should(HavePrefix("True"))
		g.Expect(docker(t, "exec", "nodes-ignited", "stat", "-c", "%U", "/etc/note")).To(Equal("ada"))
	})

	t.Run("S11 a node sets its own provider id", func(t *testing.T) {
		g := NewWithT(t)
		c.addMachine(t, "nodes-own", kubernetesVersion, noSettings, `preKubeadmCommands: ["echo KUBELET_EXTRA_ARGS=--provider-id=rke2://own >/etc/default/kubelet"]`)
		g.Eventually(c.management.get("{.spec.providerID} {.status.nodeRef.name}", "machine/nodes-own")).Should(Equal("rke2://own nodes-own"))
		generation := c.management.get("{.metadata.generation}", "dockermachine/nodes-own")
		settled, _ := generation()
		g.Consistently(generation, 3*time.Second, time.Second).Should(Equal(settled))
	})

	t.Run("preLoadImages, extraMounts and an older version", func(t *testing.T) {
		g := NewWithT(t)
		buildProbeImage(t)
		shared := t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(shared, "note"), []byte("from the host"), 0o600)).To(Succeed())
		ready := c.addMachine(t, "nodes-extras", kubernetesVersion,
			fmt.Sprintf("{customImage: 'kindest/node:%s', preLoadImages: ['%s'], extraMounts: [{hostPath: '%s', containerPath: /var/run/shared, readOnly: true}]}", olderKubernetesVersion, probeImage, shared),
			`preKubeadmCommands: ["ctr -n k8s.io images ls | grep capdock/probe", "grep host /var/run/shared/note", "! touch /var/run/shared/written", "test -L /var/run"]`)
		g.Eventually(ready).Should(Or(HavePrefix("True"), ContainSubstring("Failed")))
		g.Expect(ready()).To(HavePrefix("True"))
		g.Expect(c.workload.value(t, "{.status.nodeInfo.kubeletVersion}", "node/nodes-extras")).To(Equal(olderKubernetesVersion))
	})

	t.Run("S3 bootstrap runs once and reports its real result across a controller crash", func(t *testing.T) {
		g := NewWithT(t)
		const held = `preKubeadmCommands: ["echo run >>/var/runs", "until test -e /var/go; do sleep 0.2; done"]`
		// With a mount under /var, a node starts in its other way.
		good := c.addMachine(t, "nodes-good", kubernetesVersion, fmt.Sprintf("{extraMounts: [{hostPath: '%s', containerPath: /var/lib/mine}]}", t.TempDir()), held)
		bad := c.addMachine(t, "nodes-bad", kubernetesVersion, noSettings, held+"\njoinConfiguration: {skipPhases: [no-such-phase]}")
		g.Eventually(good).Should(HavePrefix("False Bootstrapping"))
		g.Eventually(bad).Should(HavePrefix("False Bootstrapping"))

		docker(t, "exec", "nodes-good", "touch", "/var/go")
		c.plane.killManager(t)
		docker(t, "exec", "nodes-bad", "touch", "/var/go")

		g.Eventually(good).Should(HavePrefix("True"))
		g.Eventually(bad).Should(MatchRegexp(`(?s)^False BootstrapFailed: Step runcmd\[2\] \(kubeadm join\) failed.*no-such-phase`))
		g.Expect(c.management.value(t, "{.spec.providerID}{.status.initialization}", "dockermachine/nodes-bad")).To(BeEmpty())
		for _, name := range []string{"nodes-good", "nodes-bad"} {
			g.Expect(docker(t, "exec", name, "cat", "/var/runs")).To(Equal("run"))
		}
	})

	t.Run("S29 a failure shows its output but no secret", func(t *testing.T) {
		g := NewWithT(t)
		ready := c.addMachine(t, "nodes-leak", kubernetesVersion, noSettings,
			`preKubeadmCommands: ["grep -A3 bootstrapToken /run/kubeadm/kubeadm-join-config.yaml; grep -o '[a-z0-9]*[.][a-z0-9]*$' /run/kubeadm/*.yaml; echo registry unreachable; exit 7"]`)
		g.Eventually(ready).Should(MatchRegexp(`(?s)^False BootstrapFailed: Step runcmd\[0\] failed with exit status 7.*registry unreachable`))

		token := regexp.MustCompile(`token: (\S+)`).FindStringSubmatch(docker(t, "exec", "nodes-leak", "cat", "/run/kubeadm/kubeadm-join-config.yaml"))[1]
		g.Expect(docker(t, "exec", "nodes-leak", "sh", "-c", "cat /var/log/capdock/*")).To(ContainSubstring(token))
		g.Expect(c.management.run(t, "get", "dockermachines,machines,events", "--output", "yaml") +
			provider.run(t, "logs", "deployment/capd-controller-manager") + docker(t, "logs", "nodes-leak")).NotTo(ContainSubstring(token[7:]))
	})

	t.Run("bootstrapTimeout", func(t *testing.T) {
		ready := c.addMachine(t, "nodes-slow", kubernetesVersion, "bootstrapTimeout: 3s", `preKubeadmCommands: ["sleep 600"]`)
		NewWithT(t).Eventually(ready).Should(HavePrefix("False BootstrapFailed: Step runcmd[0] timed out after 3s"))
	})

	t.Run("S12 a missing image is named, and taken from the local store once there", func(t *testing.T) {
		g := NewWithT(t)
		const missing = "kindest/node:v1.34.99"
		ready := c.addMachine(t, "nodes-image", "v1.34.99", noSettings, plainKubeadm)
		g.Eventually(ready).WithTimeout(time.Minute).Should(MatchRegexp(`^False ImageUnavailable: Image %s .*docker pull.*spec.customImage`, missing))
		docker(t, "tag", "kindest/node:"+kubernetesVersion, missing)
		t.Cleanup(func() { docker(t, "image", "rm", missing) })
		g.Eventually(ready).Should(HavePrefix("True"))
	})

	t.Run("an image that cannot boot fails with the cause and its output", func(t *testing.T) {
		ready := c.addMachine(t, "nodes-wrong", kubernetesVersion, "customImage: kindest/haproxy:v20230606-42a2262b", plainKubeadm)
		NewWithT(t).Eventually(ready).WithTimeout(time.Minute).Should(MatchRegexp(`(?s)^False BootFailed.*has no bash.*no such file`))
	})

	t.Run("S8 a removal that Docker refuses is shown and retried", func(t *testing.T) {
		g := NewWithT(t)
		ready := c.addMachine(t, "nodes-held", kubernetesVersion, noSettings, plainKubeadm)
		g.Eventually(ready).Should(HavePrefix("True"))
		volume := docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/docker-machine=nodes-held")
		holder := docker(t, "create", "--volume", volume+":/held", "kindest/haproxy:v20230606-42a2262b")
		c.management.run(t, "delete", "machine", "nodes-held", "--wait=false")
		g.Eventually(ready).WithTimeout(time.Minute).Should(MatchRegexp(`^False Retrying: removing volumes.*in use`))
		docker(t, "rm", holder)
		g.Eventually(c.management.get("{.items[*].metadata.name}", "dockermachines")).ShouldNot(ContainSubstring("nodes-held"))
		g.Expect(docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/docker-machine=nodes-held")).To(BeEmpty())
	})

	t.Run("S2 a stopped worker stays stopped and is replaced", func(t *testing.T) {
		g := NewWithT(t)
		c.scale(t, "machinedeployment/nodes-md-0", 1)
		c.awaitNodes(t, 2)
		c.management.apply(t, manifest(t, "health-check.yaml"))
		stopped := c.containers(t, "worker")[0]
		docker(t, "stop", stopped)
		g.Eventually(c.management.condition("dockermachine/"+stopped, "Ready")).Should(HavePrefix("False ContainerNotRunning"))
		g.Eventually(func(g Gomega) {
			if running, _ := try("", "docker", "inspect", "--format", "{{.State.Running}}", stopped); strings.Contains(running, "true") {
				StopTrying("the container was started again").Now()
			}
			g.Expect(c.containers(t, "worker")).To(ConsistOf(Not(Equal(stopped))))
		}).Should(Succeed())
		c.awaitNodes(t, 2)
	})
}
