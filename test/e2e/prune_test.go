//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

// S6
func TestPrune(t *testing.T) {
	before := everythingInDocker(t)
	u, stock := newUser(t), stockPlane().kubectl()
	embedded := u.plane(t).kubectl()
	exists := func(name string) bool {
		return docker(t, "ps", "--all", "--quiet", "--filter", "name=^"+name+"$") != ""
	}
	// A user who has lost patience takes an object's finalizer off.
	abandon := func(t *testing.T, management kubectl, name string) {
		management.run(t, "annotate", "dockercluster", name, "clusterctl.cluster.x-k8s.io/delete-for-move=")
		management.run(t, "patch", "dockercluster", name, "--type=merge", "--patch", `{"metadata":{"finalizers":null}}`)
		management.run(t, "delete", "cluster", name)
	}
	for name, management := range map[string]kubectl{"kept": stock, "dropped": stock, "lost": stock, "forgotten": embedded} {
		NewWithT(t).Eventually(addBareCluster(t, management, name, "{}")).Should(HavePrefix("True"))
	}
	t.Cleanup(func() { stock.run(t, "delete", "cluster", "kept", "--ignore-not-found") })
	u.run(t, "up", "--workers", "0")
	abandon(t, embedded, "forgotten")
	abandon(t, stock, "dropped")

	phase(t, "it asks, and removes only what the plane has let go of", func(t *testing.T, g *WithT) {
		u.expectFailure(t, `Left alone.*dropped-lb.*kept-lb.*no owner:\s+container\s+forgotten-lb[^\n]*\nRemove .*nothing was removed`, "prune")
		u.run(t, "prune", "--yes")
		g.Expect([]bool{exists("forgotten-lb"), exists("dev-lb"), exists("dropped-lb"), exists("kept-lb")}).To(HaveExactElements(false, true, true, true))
	})

	phase(t, "another management cluster answers for its own", func(t *testing.T, g *WithT) {
		u.run(t, "prune", "--yes", "--management-kubeconfig", os.Getenv("KUBECONFIG"))
		g.Expect([]bool{exists("dev-lb"), exists("dropped-lb"), exists("kept-lb")}).To(HaveExactElements(true, false, true))
	})

	phase(t, "a lost plane's clusters go with their kubeconfig entries, and another's when it is named", func(t *testing.T, g *WithT) {
		stock.run(t, "delete", "cluster", "kept")
		abandon(t, stock, "lost")
		run(t, "", "sh", "-c", "docker rm -f $(docker ps -aq --filter label=capdock.io/plane) && docker volume rm capdock-plane")
		listing := u.run(t, "prune", "--yes")
		g.Expect([]bool{exists("dev-lb"), exists("lost-lb")}).To(HaveExactElements(false, true))
		g.Expect(os.ReadFile(u.kubeconfig)).NotTo(ContainSubstring("capdock"))

		u.run(t, "prune", "--yes", "--gone", regexp.MustCompile(`default/lost +(\S+)`).FindStringSubmatch(listing)[1])
		g.Expect(everythingInDocker(t)).To(ConsistOf(before))
	})
}
