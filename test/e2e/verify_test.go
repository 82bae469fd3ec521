//go:build e2e

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestVerify(t *testing.T) {
	withoutTestbed(t)
	before, u := everythingInDocker(t), newUser(t)
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(u.home, name))
		return string(content)
	}
	leavesNothing := func(t *testing.T, name string, body func(*testing.T, *WithT)) {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			body(t, g)
			g.Expect(everythingInDocker(t)).To(ConsistOf(before))
			g.Expect(read("kubeconfig")).To(Equal(usersOwnConfig))
		})
	}
	const basic = "--skip=scale,remediation"
	shop := manifest(t, planData+"class.yaml", "machinePools: [{class: batch, name: jobs, replicas: 1}]", "", "replicas: 2", "replicas: 1")

	leavesNothing(t, "upstream's quick start, unedited", func(t *testing.T, g *WithT) {
		templates := run(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api/test") + "/infrastructure/docker/templates/"
		output := u.run(t, "verify", "-f", templates+"clusterclass-quick-start.yaml", "-f", templates+"cluster-template-development.yaml",
			"--kubernetes", olderKubernetesVersion, "--upgrade-to", kubernetesVersion, "--junit", "junit.xml", "--markdown", "summary.md")
		t.Log(output[strings.LastIndex(output, "dev "+olderKubernetesVersion+"\n"):])
		g.Expect(read("junit.xml")).To(And(ContainSubstring(`tests="7"`), ContainSubstring(`skipped="0"`), Not(ContainSubstring("<failure"))))
		g.Expect(read("summary.md")).To(And(HavePrefix("## capdock verify: passed"), ContainSubstring("patch customImage was not applied to DevMachineTemplate")))
	})

	leavesNothing(t, "a cloud's class with no Cluster, in a matrix", func(t *testing.T, g *WithT) {
		output := u.run(t, "verify", "-f", u.write(t, "cloud.yaml", manifest(t, "cloud-class.yaml")), "--set", "audit=true", "--set", "audit=false", basic)
		t.Log(output[strings.LastIndex(output, "cloud audit=true\n"):])
		g.Expect(output).To(MatchRegexp(`(?s)cloud audit=true\n.*passed +network.*AWSClusterTemplate cloud was swapped.*cloud audit=false\n.*passed +network`))
	})

	leavesNothing(t, "a change does what the plan said", func(t *testing.T, g *WithT) {
		output := u.run(t, "verify", "--from", u.write(t, "old.yaml", shop), "-f", u.write(t, "new.yaml", strings.Replace(shop, "content: red", "content: blue", 1)), basic+",settle")
		g.Expect(output).To(MatchRegexp(`passed +change`))
	})

	leavesNothing(t, "a failure has its cause and a bundle", func(t *testing.T, g *WithT) {
		output, code := u.try("", "verify", "-f", u.write(t, "new.yaml", strings.Replace(shop, "echo web", "ls /no-such-tool", 1)), "--junit", "junit.xml")
		g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^1 .*failed +up.*no-such-tool.*passed +delete.*logs: capdock-logs/verify-`))
		g.Expect(read("junit.xml")).To(ContainSubstring(`failures="1"`))
		g.Expect(filepath.Glob(filepath.Join(u.home, "capdock-logs/*/*"))).NotTo(BeEmpty())
	})

	leavesNothing(t, "Ctrl-C", func(t *testing.T, g *WithT) {
		command := u.command("verify", "-f", u.write(t, "new.yaml", shop))
		progress, err := command.StderrPipe()
		g.Expect(errors.Join(err, command.Start())).To(Succeed())
		for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), "Running the bootstrap steps"); {
			t.Log(lines.Text())
		}
		g.Expect(command.Process.Signal(os.Interrupt)).To(Succeed())
		_, _ = io.Copy(io.Discard, progress)
		g.Expect(command.Wait()).To(MatchError("exit status 130"))
	})

	t.Run("it keeps a cluster if asked, and leaves the user's own alone", func(t *testing.T) {
		g := NewWithT(t)
		g.Eventually(addBareCluster(t, u.plane(t).kubectl(), "mine", "{}")).Should(HavePrefix("True"))
		output := u.run(t, "verify", "-f", u.write(t, "new.yaml", shop), "--keep", basic+",settle,network")
		g.Expect(output).To(ContainSubstring("kept: see"))
		g.Expect(u.run(t, "status")).To(MatchRegexp(`(?s)mine .*verify-\w+/shop .*Ready`))
	})
}
