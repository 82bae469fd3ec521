package node

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
)

func TestVarIsNeverFilledThroughAUsersMount(t *testing.T) {
	for _, c := range []struct {
		target, wantTarget string
		wantFiller         bool
	}{
		{"/data", "/data", true},
		{"/variety", "/variety", true},
		{"/var/run/docker.sock", "/run/docker.sock", true},
		{"/var/run", "/var/run", false},
		{"/var/lib/containerd", "/var/lib/containerd", false},
	} {
		g := NewWithT(t)
		spec := Container(container.Spec{Mounts: []container.Mount{{Target: c.target}}})
		g.Expect(spec.Mounts).To(ConsistOf(HaveField("Target", c.wantTarget)))
		g.Expect(spec.VarFiller != "").To(Equal(c.wantFiller), c.target)
	}
}
