//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// push puts the probe in a local registry, and returns its name there.
func push(t *testing.T, port int) string {
	t.Helper()
	image := fmt.Sprintf("localhost:%d/probe:e2e", port)
	docker(t, "tag", probeImage, image)
	defer docker(t, "image", "rm", image)
	NewWithT(t).Eventually(func() (string, error) { return try("", "docker", "push", image) }).WithTimeout(time.Minute).ShouldNot(BeEmpty())
	return image
}

// pull has each node's containerd pull an image.
func pull(t *testing.T, nodes []string, image string) (failures []error) {
	t.Helper()
	for _, node := range nodes {
		if _, err := try("", "docker", "exec", node, "crictl", "pull", image); err != nil {
			failures = append(failures, err)
		} else {
			docker(t, "exec", node, "crictl", "inspecti", image)
		}
	}
	return failures
}

func TestRegistries(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	u, port := newUser(t), freePort(t)
	var nodes []string
	var image string
	phase(t, "the host pushes to the name that the nodes pull from", func(t *testing.T, g *WithT) {
		g.Expect(u.run(t, "up", fmt.Sprint("--registry=", port))).To(ContainSubstring("Push its images to localhost:%d.", port))
		nodes, image = u.nodes(t, ".metadata.name"), push(t, port)
		u.current.runWeb(t, image, 1)
		g.Expect(pull(t, nodes, image)).To(BeEmpty())
	})

	phase(t, "its images outlast its container", func(t *testing.T, g *WithT) {
		docker(t, "rm", "--force", helpers(t, "registry")[0])
		g.Eventually(func() []error { return pull(t, nodes, image) }).WithTimeout(time.Minute).Should(BeEmpty())
	})

	f := newFronts(t, nodes[0], port)
	phase(t, "an edit keeps the pods whose processes systemd has moved, as it does on cgroup v1", func(t *testing.T, g *WithT) {
		sandboxes := func() (ids []string) {
			for _, node := range nodes {
				ids = append(ids, strings.Fields(docker(t, "exec", node, "sh", "-c", "crictl pods --state ready --quiet 2>/dev/null"))...)
			}
			return ids
		}
		before := sandboxes()
		g.Expect(before).NotTo(BeEmpty())
		for _, node := range nodes {
			docker(t, "exec", node, "sh", "-c", `for pid in $(pidof pause); do scope=$(sed -n 's/^[0-9]*:devices://p' /proc/$pid/cgroup)
				case $scope in *.scope) echo $pid >/sys/fs/cgroup/devices${scope%/*}/cgroup.procs || exit ;; esac; done`)
		}
		u.run(t, "up", "--registry-mirror", "unused.invalid="+f.mirror)
		g.Expect(sandboxes()).To(ContainElements(before))
	})

	phase(t, "S12: a mirror stands in for a registry that is out of reach", func(t *testing.T, g *WithT) {
		g.Expect(pull(t, nodes, "offline.invalid/probe:e2e")).To(HaveLen(2))
		u.run(t, "up", "--registry-mirror", "offline.invalid="+f.mirror)
		g.Expect(pull(t, nodes, "offline.invalid/probe:e2e")).To(BeEmpty())
	})

	refused := func(why string) OmegaMatcher { return And(HaveLen(2), HaveEach(MatchError(ContainSubstring(why)))) }

	phase(t, "S14: the host's proxy reaches containerd, and the cluster's own addresses bypass it", func(t *testing.T, g *WithT) {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
			t.Setenv(name, f.proxy)
		}
		u.run(t, "up", "--proxy")
		g.Expect(pull(t, nodes, image)).To(BeEmpty())
		g.Expect(pull(t, nodes, "offline.invalid/probe:e2e")).To(BeEmpty())
		g.Expect(pull(t, nodes, private+"/probe:e2e")).To(refused("unknown authority"))
		f.asked.Range(func(host, _ any) bool { return g.Expect(host).To(Equal(private + ":443")) })
	})

	phase(t, "a certificate authority and a login open a private registry", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--registry-ca", f.authority)
		g.Expect(pull(t, nodes, private+"/probe:e2e")).To(refused("no basic auth credentials"))

		t.Setenv("DOCKER_CONFIG", u.home)
		logIn := func(password string) {
			config := fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, private, base64.StdEncoding.EncodeToString([]byte("me:"+password)))
			g.Expect(os.WriteFile(filepath.Join(u.home, "config.json"), config, 0o600)).To(Succeed())
			u.run(t, "up", "--registry-login", private)
		}
		logIn("out-of-date")
		g.Expect(pull(t, nodes, private+"/probe:e2e")).To(refused("401"))
		logIn(password)
		g.Eventually(func() []error { return pull(t, nodes, private+"/probe:e2e") }).WithTimeout(20 * time.Second).Should(BeEmpty())
	})

	phase(t, "a new node has it all, no pod has restarted, and no password is in the bundle", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--workers", "2")
		nodes = u.nodes(t, ".metadata.name")
		g.Expect(pull(t, nodes, private+"/probe:e2e")).To(BeEmpty())
		g.Expect(u.current.value(t, "{.items[*].status.containerStatuses[*].restartCount}", "pods")).To(Equal("0"))
		u.run(t, "logs", "dev", "--out", "bundle")
		all := run(t, "", "grep", "--recursive", "--text", "", filepath.Join(u.home, "bundle"))
		g.Expect(all).To(ContainSubstring(private))
		g.Expect(strings.Count(all, "word-of-the-registry") + strings.Count(all, "pass-of-the-proxy")).To(BeZero())
	})

	phase(t, "taking the settings away leaves nothing on a node", func(t *testing.T, g *WithT) {
		u.run(t, "up", "--registry=0", "--registry-mirror=", "--registry-login=", "--registry-ca=", "--proxy=false")
		g.Expect(helpers(t, "registry")).To(BeEmpty())
		g.Expect(docker(t, "exec", nodes[0], "sh", "-c",
			`grep -rl -e word-of-the -e pass-of-the -e offline.invalid /etc /proc/"$(pidof containerd)"/environ; find /etc/containerd/certs.d /etc/ssl/certs -name hosts.toml -o -name capdock.pem`)).To(BeEmpty())
	})
}
