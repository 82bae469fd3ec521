//go:build e2e

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// user runs the capdock command outside the checkout, with a kubeconfig that has one entry of their own.
type user struct {
	binary, home, kubeconfig string
	current                  kubectl
}

const usersOwnConfig = "apiVersion: v1\nkind: Config\nclusters: [{name: work, cluster: {server: 'https://127.0.0.1:1'}}]\n"

func newUser(t *testing.T) *user {
	t.Helper()
	if docker(t, "volume", "ls", "--quiet", "--filter", "label=capdock.io/plane") != "" {
		t.Fatal(`this test removes the embedded plane, and the engine has one; remove it with "capdock down --all" first`)
	}
	u := &user{binary: filepath.Join(bin, "capdock"), home: t.TempDir()}
	u.kubeconfig = filepath.Join(u.home, "kubeconfig")
	u.current = kubectl{"--kubeconfig", u.kubeconfig}
	NewWithT(t).Expect(os.WriteFile(u.kubeconfig, []byte(usersOwnConfig), 0o600)).To(Succeed())
	t.Cleanup(func() { u.run(t, "down", "--all", "--yes") })
	return u
}

func (u *user) command(args ...string) *exec.Cmd {
	command := newCommand(u.binary, args...)
	command.Dir, command.Env = u.home, append(os.Environ(), "KUBECONFIG="+u.kubeconfig)
	return command
}

// try returns the output and the exit code.
func (u *user) try(stdin string, args ...string) (string, int) {
	command := u.command(args...)
	command.Stdin = strings.NewReader(stdin)
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

func (u *user) run(t *testing.T, args ...string) string {
	t.Helper()
	output, code := u.try("", args...)
	if code != 0 {
		t.Fatalf("capdock %s exited with %d:\n%s", strings.Join(args, " "), code, output)
	}
	return output
}

// save writes a command's output to a file, and returns its path.
func (u *user) save(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(u.home, url.PathEscape(strings.Join(args, "_")))
	NewWithT(t).Expect(os.WriteFile(path, []byte(u.run(t, args...)), 0o600)).To(Succeed())
	return path
}

func (u *user) nodes(t *testing.T, path string) []string {
	t.Helper()
	return strings.Fields(u.current.value(t, "{.items[*]"+path+"}", "nodes"))
}

const nodeReadiness = `.status.conditions[?(@.type=="Ready")].status`

func everythingInDocker(t *testing.T) (all []string) {
	t.Helper()
	for _, listing := range [][]string{
		{"ps", "--all", "--format", "container:{{.Names}}"}, {"volume", "ls", "--format", "volume:{{.Name}}"},
		{"network", "ls", "--format", "network:{{.Name}}"}, {"images", "--format", "image:{{.ID}}"},
	} {
		all = append(all, strings.Fields(docker(t, listing...))...)
	}
	return all
}

func TestSmokeOfTheCommand(t *testing.T) {
	buildProbeImage(t)
	before := everythingInDocker(t)
	u := newUser(t)

	phase(t, "up gives a cluster with Ready nodes as the current context", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--workers", "2")
		g.Expect(u.nodes(t, nodeReadiness)).To(Equal([]string{"True", "True", "True"}))
		g.Expect(u.run(t, "status")).To(HavePrefix("dev  " + kubernetesVersion + "  Ready\n"))
	})

	phase(t, "load skips what is there", func(t *testing.T, g *WithT) {
		g.Expect(strings.Count(u.run(t, "load", "dev", probeImage), "1 loaded, 0 there already")).To(Equal(3))
		g.Expect(strings.Count(u.run(t, "load", "dev", probeImage), "0 loaded, 1 there already")).To(Equal(3))
	})

	const rebuiltImage = probeImage + "-rebuilt"
	phase(t, "load completes an image from the layers that nodes have", func(t *testing.T, g *WithT) {
		builder := docker(t, "create", probeImage)
		docker(t, "cp", "testdata/app.yaml", builder+":/")
		docker(t, "commit", builder, rebuiltImage)
		docker(t, "rm", builder)
		defer docker(t, "image", "rm", rebuiltImage)
		g.Expect(strings.Count(u.run(t, "load", "dev", rebuiltImage), "1 loaded")).To(Equal(3))
	})

	phase(t, "S17 an application with a claim and a Service runs across both workers", func(t *testing.T, g *WithT) {
		u.current.apply(t, manifest(t, "app.yaml", "IMAGE", rebuiltImage))
		u.current.run(t, "wait", "deployments", "--all", "--for", "condition=Available", "--timeout", "3m")
		g.Expect(u.current.value(t, "{.status.phase}", "pvc/data")).To(Equal("Bound"))
		nodes := strings.Fields(u.current.value(t, "{.items[*].spec.nodeName}", "pods", "--selector=app=front"))
		g.Expect(nodes).To(HaveExactElements(ContainSubstring("md-0"), And(ContainSubstring("md-0"), Not(Equal(nodes[0])))))
	})

	phase(t, "down --all leaves nothing in Docker or the kubeconfig", func(t *testing.T, g *WithT) {
		output, code := u.try("n\n", "down", "--all")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`^1 .*cluster default/dev.*nothing was removed`))
		u.run(t, "down", "--all", "--yes")
		g.Expect(everythingInDocker(t)).To(ConsistOf(before))
		g.Expect(os.ReadFile(u.kubeconfig)).To(And(ContainSubstring("name: work"), Not(ContainSubstring("capdock"))))
	})
}

func TestEmbeddedPlane(t *testing.T) {
	u := newUser(t)
	var management kubectl

	phase(t, "Ctrl-C leaves a state that up resumes", func(t *testing.T, g *WithT) {
		for _, moment := range []string{"capdock-apiserver is starting", "capdock-manager is starting", "Running the bootstrap steps"} {
			command := u.command("up", "one", "--workers", "0", "--kubernetes", olderKubernetesVersion, "--storage=false")
			progress, err := command.StderrPipe()
			g.Expect(errors.Join(err, command.Start())).To(Succeed())
			for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), moment); {
				t.Log(lines.Text())
			}
			g.Expect(command.Process.Signal(os.Interrupt)).To(Succeed())
			_, _ = io.Copy(io.Discard, progress)
			g.Expect(command.Wait()).To(MatchError("exit status 130"))
		}
		u.run(t, "up", "one")
		g.Expect(u.nodes(t, ".status.nodeInfo.kubeletVersion")).To(ConsistOf(olderKubernetesVersion))
		g.Expect(u.nodes(t, ".spec.taints")).To(BeEmpty(), "a cluster with no workers runs pods on its control plane")
		g.Expect(u.current.value(t, "{.items[*].metadata.name}", "storageclasses")).To(BeEmpty())
	})

	phase(t, "kubectl and clusterctl work against the plane", func(t *testing.T, g *WithT) {
		path := u.save(t, "kubeconfig", "--management")
		management = kubectl{"--kubeconfig", path}
		g.Expect(clusterctl(t, "describe", "cluster", "one", "--kubeconfig", path, "--namespace", "default")).To(ContainSubstring("Cluster default/one"))
		g.Expect(clusterctl(t, "get", "kubeconfig", "one", "--kubeconfig", path, "--namespace", "default")).To(ContainSubstring("one-admin"))
		g.Expect(management.value(t, "{.spec.infrastructureRef.apiVersion}", "clusters.v1beta1.cluster.x-k8s.io/one")).To(Equal("infrastructure.cluster.x-k8s.io/v1beta2"))
		// S18
		g.Expect(os.ReadFile(u.save(t, "kubeconfig", "one"))).To(And(ContainSubstring("https://127.0.0.1:"), Not(ContainSubstring("insecure"))))
	})

	phase(t, "it collects garbage and deletes namespaces", func(t *testing.T, g *WithT) {
		management.run(t, "create", "namespace", "scratch")
		management.run(t, "--namespace=scratch", "create", "configmap", "owner")
		management.apply(t, fmt.Sprintf(
			`{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "DockerMachineTemplate", "spec": {"template": {"spec": {}}},
			"metadata": {"name": "owned", "namespace": "scratch", "ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": %q}]}}`,
			management.value(t, "{.metadata.uid}", "--namespace=scratch", "configmap/owner")))
		management.run(t, "--namespace=scratch", "delete", "configmap", "owner")
		g.Eventually(management.get("{.items[*].metadata.name}", "--namespace=scratch", "dockermachinetemplates")).WithTimeout(10 * time.Second).Should(BeEmpty())
		management.run(t, "delete", "namespace", "scratch", "--timeout", "1m")
	})

	phase(t, "it is on loopback only, needs a certificate and keeps its keys private", func(t *testing.T, g *WithT) {
		ports := docker(t, "ps", "--filter", "label=capdock.io/plane", "--format", "{{.Ports}}")
		g.Expect(regexp.MustCompile(`\S+->`).FindAllString(ports, -1)).To(ConsistOf(HavePrefix("127.0.0.1:")))
		g.Expect(run(t, "", "curl", "--silent", "--insecure", "https://"+docker(t, "port", "capdock-apiserver", "6443")+"/version")).To(ContainSubstring("Unauthorized"))
		listing := run(t, "", "sh", "-c", "docker cp capdock-etcd:/var/lib/capdock/pki - | tar -tv | grep '[.]key$' | cut -c 1-10 | sort -u")
		g.Expect(listing).To(Equal("-rw-------"))
	})

	phase(t, "another build, linked dynamically, upgrades the plane and keeps the cluster", func(t *testing.T, g *WithT) {
		identities := func() string { return docker(t, "ps", "--quiet", "--filter", "label=capdock.io/cluster=one") }
		nodes, manager := identities(), docker(t, "ps", "--quiet", "--filter", "name=capdock-manager")
		original := u.binary
		u.binary = filepath.Join(bin, "capdock-dynamic")
		g.Expect(u.run(t, "up", "one")).To(ContainSubstring("capdock-manager is replacing"))
		g.Expect(docker(t, "ps", "--filter", "name=capdock-manager", "--format", "{{.ID}} {{.Command}}")).To(And(ContainSubstring("/capdock/lib/loader"), Not(ContainSubstring(manager))))
		g.Expect(identities()).To(Equal(nodes))
		u.binary = original
	})

	phase(t, "up scales", func(t *testing.T, g *WithT) {
		u.run(t, "up", "one", "--workers", "1")
		g.Expect(u.nodes(t, nodeReadiness)).To(Equal([]string{"True", "True"}))
	})

	phase(t, "up upgrades", func(t *testing.T, g *WithT) {
		u.run(t, "up", "one", "--kubernetes", kubernetesVersion)
		g.Expect(u.nodes(t, ".status.nodeInfo.kubeletVersion")).To(ConsistOf(kubernetesVersion, kubernetesVersion))
	})

	phase(t, "down removes one cluster", func(t *testing.T, g *WithT) {
		u.run(t, "down", "one")
		g.Expect(docker(t, "ps", "--all", "--quiet", "--filter", "label=capdock.io/cluster=one")).To(BeEmpty())
		g.Expect(os.ReadFile(u.kubeconfig)).NotTo(ContainSubstring("capdock"))
		g.Expect(u.run(t, "status", "--output", "json")).To(MatchJSON(`{"clusters": []}`))
	})
}

func TestUpWithManifests(t *testing.T) {
	u := newUser(t)
	legacy := manifest(t, "capd-v1beta1.yaml", "VERSION", "${KUBERNETES_VERSION}")

	phase(t, "a bad object leaves the others unapplied", func(t *testing.T, g *WithT) {
		output, code := u.try(strings.Replace(legacy, "replicas:", "replicaz:", 1), "up", "-f", "-")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*KubeadmControlPlane controlplane.*replicaz`))
		g.Expect(kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}.value(t, "{.items}", "dockerclusters")).To(Equal("[]"))
	})

	phase(t, "a missing class ends the wait, and comes with its Cluster", func(t *testing.T, g *WithT) {
		templates := filepath.Join(bin, "..", "templates")
		cluster, class := filepath.Join(templates, "cluster-template-development.yaml"), filepath.Join(templates, "clusterclass-quick-start.yaml")
		output, code := u.try("", "up", "classy", "-f", cluster, "--timeout", "1m")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*Error: [^\n]*quick-start[^\n]*not found`))
		g.Expect(output).NotTo(ContainSubstring("timed out"))
		u.run(t, "up", "classy", "-f", cluster, "-f", class, "--workers", "0")
		u.run(t, "down", "classy")
	})

	phase(t, "a CAPD manifest comes up without a CNI", func(t *testing.T, g *WithT) {
		output, _ := u.try(legacy, "up", "-f", "-", "--namespace", "old")
		g.Expect(output).To(ContainSubstring("capdock-legacy@old is your current context. Its nodes will be Ready once you install a CNI."))
		g.Expect(u.nodes(t, ".metadata.name")).To(ConsistOf(HavePrefix("legacy-controlplane-")))
		u.run(t, "down", "legacy", "--namespace", "old")
	})

	phase(t, "a failure shows its step and output at once, and the bundle has no secret", func(t *testing.T, g *WithT) {
		failing := strings.Replace(legacy, "- kubectl get nodes", "- cat /etc/kubernetes/admin.conf /etc/kubernetes/pki/ca.key; echo out of luck; false", 1)
		output, code := u.try(failing, "up", "-f", "-")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*Step runcmd\[5\] failed.*out of luck`))

		u.run(t, "logs", "legacy", "--out", "bundle")
		var all strings.Builder
		bundle := os.DirFS(filepath.Join(u.home, "bundle"))
		g.Expect(fs.WalkDir(bundle, ".", func(path string, _ fs.DirEntry, err error) error {
			content, _ := fs.ReadFile(bundle, path)
			all.Write(content)
			return err
		})).To(Succeed())
		name := docker(t, "ps", "--filter", "label=capdock.io/cluster=legacy", "--filter", "label=io.x-k8s.kind.role=control-plane", "--format", "{{.Names}}")
		secrets := strings.Fields(docker(t, "exec", name, "sh", "-c",
			"sed -n 2p /etc/kubernetes/pki/ca.key; grep -Po 'key-data: .{100}\\K.{40}' /etc/kubernetes/admin.conf; kubeadm token list | grep -Po '^\\w+[.]\\K\\w+'"))
		g.Expect(secrets).To(HaveLen(3))
		for _, text := range append(secrets, "Could not collect") {
			g.Expect(strings.Contains(all.String()+output, text)).To(BeFalse(), text)
		}
		for _, text := range []string{"out of luck", "kind: DockerMachine", "Started kubelet", "BootstrapFailed", "the management plane is ready"} {
			g.Expect(strings.Contains(all.String(), text)).To(BeTrue(), text)
		}
	})
}

func TestCommandOnAnotherManagementCluster(t *testing.T) {
	g, u := NewWithT(t), newUser(t)
	c := newCluster(t, "guest")
	on := func(args ...string) []string {
		return append(args, "--management-kubeconfig", os.Getenv("KUBECONFIG"), "--namespace", c.namespace)
	}
	u.run(t, on("up", "guest", "--workers", "0")...)
	g.Expect(u.nodes(t, nodeReadiness)).To(ConsistOf("True"))
	g.Expect(docker(t, "ps", "--all", "--quiet", "--filter", "label=capdock.io/plane")).To(BeEmpty())

	// The embedded plane's "everything" is not this cluster.
	u.run(t, "init")
	u.run(t, "down", "--all", "--yes")
	g.Expect(u.nodes(t, nodeReadiness)).To(ConsistOf("True"))

	u.run(t, on("down", "guest")...)
	c.expectNothingLeft(t)
}
