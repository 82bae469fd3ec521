//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
)

func TestReadyMeansWorking(t *testing.T) {
	withoutTestbed(t)
	buildProbeImage(t)
	u := newUser(t)
	// A name that is a number must not be taken for the registry's port.
	const name = "1947"
	busyPort, port := freePort(t), freePort(t)
	listen(t, fmt.Sprint("127.0.0.1:", busyPort))
	getStatus := func() string { return u.run(t, "status") }
	isReady := HavePrefix(name + "  " + kubernetesVersion + "  Ready")

	phase(t, "a busy port is corrected by running up again, and progress quotes no transient error", func(t *testing.T, g *WithT) {
		u.expectFailure(t, fmt.Sprint("Port ", busyPort), "up", name, "--workers", "2", fmt.Sprintf("--publish=%d:30080", busyPort))
		output := u.run(t, "up", name, fmt.Sprintf("--publish=%d:30080", port), fmt.Sprint("--registry=", freePort(t)))
		g.Expect(output).NotTo(MatchRegexp(`(?i)error|failed|NetworkPluginNotReady`))
	})
	u.run(t, "load", name, probeImage)
	workers := listWorkers(t, u.current)

	phase(t, "start returns when a published port, DNS and storage work", func(t *testing.T, g *WithT) {
		u.current.runWeb(t, probeImage, 1)
		u.run(t, "stop", name)
		// This is the state that a "stop" or "start" leaves if it is killed.
		docker(t, "start", workers[0])
		g.Expect(getStatus()).To(MatchRegexp(`(?s)PartlyStopped.*1 of 3 nodes are running.*` + workers[0] + ` .* Running`))
		u.run(t, "start", name)
		g.Expect(fetch("127.0.0.1", port)()).To(HavePrefix("web-"))
		g.Expect(u.current.value(t, "{.items[*].status.containerStatuses[*].ready}", "pods", "--namespace=kube-system")).NotTo(ContainSubstring("false"))
		g.Expect(getStatus()).To(isReady)
		expectSharedVolume(t, u.current, 3)
	})

	// The phases that follow run while this worker is paused.
	pauseTime := time.Now()
	docker(t, "pause", workers[1])
	management := kubectl{"--kubeconfig", u.save(t, "kubeconfig", "--management")}

	phase(t, "a paused worker is reported with the command that resumes it", func(t *testing.T, g *WithT) {
		g.Expect(getStatus()).NotTo(isReady)
		g.Eventually(getStatus).Should(ContainSubstring("docker unpause " + workers[1]))
		g.Expect(management.value(t, "{.items}", "machinehealthchecks")).To(Equal("[]"))
	})

	u.run(t, "up", "other", "--workers", "0")
	phase(t, "status and up agree that a cluster without DNS is not Ready", func(t *testing.T, g *WithT) {
		u.current.run(t, "scale", "deployment/coredns", "--namespace=kube-system", "--replicas=0")
		g.Expect(u.run(t, "status", "other")).To(ContainSubstring("WaitingForDNS"))
		output, code := u.try("", "up", "other", "--timeout", "5s")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*\nError: timed out[^\n]*No DNS pod is scheduled[^\n]*\n$`))
		u.current.run(t, "scale", "deployment/coredns", "--namespace=kube-system", "--replicas=1")
		u.run(t, "up", "other")
	})
	phase(t, "images by id, by digest and from archives", func(t *testing.T, _ *WithT) { testImageReferences(t, u, "other") })
	phase(t, "a command in a container keeps the working manager", func(t *testing.T, _ *WithT) { testCommandInContainer(t) })

	phase(t, "a worker that was paused for three minutes is still there", func(t *testing.T, g *WithT) {
		time.Sleep(time.Until(pauseTime.Add(3*time.Minute + 10*time.Second)))
		docker(t, "unpause", workers[1])
		u.run(t, "up", name)
		g.Expect(listWorkers(t, u.current)).To(Equal(workers))
	})

	phase(t, "--remediation adds and removes the health checks", func(t *testing.T, g *WithT) {
		listChecks := management.get("{.items[*].metadata.name}", "machinehealthchecks")
		u.run(t, "up", name, "--remediation")
		g.Expect(listChecks()).To(WithTransform(strings.Fields, HaveLen(2)))
		u.run(t, "up", name, "--remediation=false")
		g.Eventually(listChecks).Should(BeEmpty())
	})

	phase(t, "a node can be used after its console log has been rotated", func(t *testing.T, g *WithT) {
		docker(t, "exec", workers[0], "sh", "-c", "head --bytes 16M /dev/urandom | base64 --wrap 4000 >/dev/console")
		g.Expect(strings.Contains(docker(t, "logs", workers[0]), "capdock: booted")).To(BeFalse())
		u.run(t, "up", name, "--timeout", "1m")
	})
}

func testImageReferences(t *testing.T, u *user, cluster string) {
	g := NewWithT(t)
	// buildImage returns the id of an image with content of its own, and with the tag if one is given.
	buildImage := func(tag ...string) string {
		id := docker(t, append([]string{"commit", "--message", rand.String(8), docker(t, "create", "--label", "capdock.io/test=image", probeImage)}, tag...)...)
		docker(t, "container", "prune", "--force", "--filter", "label=capdock.io/test=image")
		t.Cleanup(func() { docker(t, "image", "rm", "--force", id) })
		return id
	}
	controlPlane := u.nodes(t, ".metadata.name")[0]
	listImportNames := func() string {
		return docker(t, "exec", controlPlane, "ctr", "--namespace=k8s.io", "images", "list", "--quiet", `name~="^import-"`)
	}
	importNames := listImportNames()
	var images []string
	load := func(argument, image string) {
		output := u.run(t, "load", cluster, argument)
		if image == "" {
			image = regexp.MustCompile(`pods can use it as (\S+)`).FindStringSubmatch(output)[1]
		}
		images = append(images, image)
	}
	untagged := buildImage()
	load(untagged, "")
	images = append(images, untagged)
	load(buildImage("by-id:1")[len("sha256:"):][:12], "by-id:1")

	buildImage("archived:1")
	run(t, "", "sh", "-c", `docker save archived:1 | gzip >"$0/tagged.tar.gz" && docker save "$1" >"$0/untagged.tar"`, u.home, buildImage())
	load("tagged.tar.gz", "archived:1")
	load("./untagged.tar", "")

	registry := strings.TrimSpace(docker(t, "port", docker(t, "ps", "--quiet", "--filter", "label=capdock.io/purpose=registry"), "5000"))
	pushed := buildImage(registry + "/by-digest:1")
	docker(t, "push", registry+"/by-digest:1")
	digest := docker(t, "inspect", "--format", "{{index .RepoDigests 0}}", pushed)
	load(digest, digest)

	runPods := func() {
		for index, image := range images {
			u.current.run(t, "run", fmt.Sprint("image-", index), "--image", image, "--image-pull-policy=Never", "--labels=test=image")
		}
		u.current.run(t, "wait", "pods", "--selector=test=image", "--for", "condition=Ready", "--timeout", "1m")
		u.current.run(t, "delete", "pods", "--selector=test=image", "--now")
	}
	runPods()
	g.Expect(listImportNames()).To(Equal(importNames))
	u.run(t, "up", cluster, "--workers", "1")
	u.current.run(t, "cordon", controlPlane)
	runPods()

	// The layer is the only large file of the archive.
	defer docker(t, "image", "rm", docker(t, "import", u.home+"/untagged.tar", "damaged:1"))
	run(t, "", "sh", "-c", `cd "$0" && mkdir damaged && docker save damaged:1 | tar -xC damaged &&
		rm "$(find damaged -type f -size +1M)" && tar -cf damaged.tar -C damaged .`, u.home)
	u.expectFailure(t, "damaged:1 lacks a layer", "load", cluster, "damaged.tar")
}

// testCommandInContainer runs "up" as a CI job would: with the engine's socket at another path, and its own loopback.
func testCommandInContainer(t *testing.T) {
	g := NewWithT(t)
	getManager := func() string { return docker(t, "ps", "--quiet", "--filter", "name=capdock-manager") }
	manager := getManager()
	socket := strings.TrimPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "/var/run/docker.sock"), "unix://")
	runInContainer := func(timeout string) string {
		output, _ := newCommand("docker", "run", "--rm", "--network=none", "--volume", socket+":/job/docker.sock", "--env", "DOCKER_HOST=unix:///job/docker.sock",
			"--volume", filepath.Join(bin, "capdock")+":/capdock:ro", "--entrypoint", "/capdock", "kindest/node:"+kubernetesVersion,
			"up", "other", "--timeout", timeout).CombinedOutput()
		return string(output)
	}
	g.Expect(runInContainer("2m")).To(MatchRegexp(`Error: .*cannot reach its port.*container`))
	g.Expect(runInContainer("3s")).To(ContainSubstring("timed out after 3s"))
	g.Expect(getManager()).To(Equal(manager))
	g.Expect("/job").NotTo(BeADirectory())
}
