//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/plan"
	"github.com/capdock/capdock/internal/verify"
)

// planData is the folder of the class, and of the edits to it, that the plan's unit tests use.
const planData = "../../../internal/plan/testdata/"

func (u *user) write(t *testing.T, name, content string) string {
	t.Helper()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(u.home, name), []byte(content), 0o600)).To(Succeed())
	return name
}

func (u *user) plan(g *WithT, args ...string) plan.Cluster {
	output, _ := u.command(append([]string{"plan", "--output", "json"}, args...)...).Output()
	var made plan.Plan
	g.Expect(json.Unmarshal(output, &made)).To(Succeed())
	g.Expect(made.Clusters).To(HaveLen(1))
	return made.Clusters[0]
}

func TestWhatHappensIsWhatThePlanSaid(t *testing.T) {
	withoutTestbed(t)
	g, u := NewWithT(t), newUser(t)
	var edits []struct {
		Name    string
		Replace []string
	}
	g.Expect(yaml.Unmarshal([]byte(manifest(t, planData+"edits.yaml")), &edits)).To(Succeed())
	current := manifest(t, planData+"class.yaml")
	u.run(t, "up", "-f", u.write(t, "new.yaml", current))

	config, err := clientcmd.BuildConfigFromFlags("", u.plane(t).kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	management, err := clusters.Connect(config)
	g.Expect(err).NotTo(HaveOccurred())
	observe := func() verify.Machines {
		machines, err := verify.Observe(t.Context(), management, client.ObjectKey{Namespace: "default", Name: "shop"})
		g.Expect(err).NotTo(HaveOccurred())
		return machines
	}

	for _, edit := range edits {
		t.Run(edit.Name, func(t *testing.T) {
			g, edited, before := NewWithT(t), strings.NewReplacer(edit.Replace...).Replace(current), observe()
			fromFiles := u.plan(g, "-f", u.write(t, "new.yaml", edited), "--from", u.write(t, "old.yaml", current))
			planned := u.plan(g, "-f", "new.yaml", "--live")
			g.Expect(planned.Verdict).NotTo(Equal(plan.Unknown))
			g.Expect(fromFiles.Verdict).To(BeElementOf(planned.Verdict, plan.Unknown))

			output, code := u.try("", "up", "-f", "new.yaml", "--timeout", "5m")
			g.Expect(fmt.Sprint(code != 0, " ", output)).To(HavePrefix(fmt.Sprint(planned.Verdict == plan.Refused)))
			if code == 0 {
				current = edited
			}
			confirm := func() error {
				after := observe()
				return errors.Join(verify.Confirm(planned, before, after), verify.Confirm(fromFiles, before, after))
			}
			g.Eventually(confirm).WithTimeout(20 * time.Second).Should(Succeed())
			g.Consistently(confirm, "3s", "1s").Should(Succeed())
		})
	}
}
