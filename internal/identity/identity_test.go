package identity

import (
	"flag"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestNamesAreCAPDs(t *testing.T) {
	g := NewWithT(t)
	g.Expect(NodeName("dev", "dev-md-0-abc")).To(Equal("dev-md-0-abc"))
	g.Expect(NodeName("dev", "worker")).To(Equal("dev-worker"))
	g.Expect(LoadBalancerName("dev")).To(Equal("dev-lb"))
}

// S5
func TestNamesAreValidAndDistinct(t *testing.T) {
	name := rapid.StringMatching(`[a-z]([a-z0-9-]{0,28}[a-z0-9])?(\.[a-z][a-z0-9]{0,29})?`)
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		cluster, machine := name.Draw(t, "cluster"), name.Draw(t, "machine")+name.Draw(t, "more")
		first := NodeName(cluster, machine+"-1")
		names := map[string]bool{
			first: true, NodeName(cluster, machine+"-2"): true, LoadBalancerName(cluster): true,
			Cluster{ID: "a"}.Distinct(first): true, Cluster{ID: "b"}.Distinct(first): true,
		}
		g.Expect(names).To(HaveLen(5))
		for name := range names {
			g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
			g.Expect(validation.IsValidLabelValue(name)).To(BeEmpty())
		}
	})
}
