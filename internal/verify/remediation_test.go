package verify

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestACheckCoversAMachineBeforeItListsIt(t *testing.T) {
	g := NewWithT(t)
	check := &clusterv1.MachineHealthCheck{}
	check.Spec.ClusterName, check.Spec.Selector.MatchLabels = "dev", map[string]string{"group": "web"}
	check.Status.Targets = []string{"scaled-away"}
	machine := func(cluster, group, annotation string) *clusterv1.Machine {
		return &clusterv1.Machine{
			Name: "new", Labels: map[string]string{"group": group}, Annotations: map[string]string{annotation: ""},
			Spec: clusterv1.MachineSpec{ClusterName: cluster},
		}
	}
	g.Expect(covers(check, machine("dev", "web", "note"))).To(BeTrue())
	g.Expect(covers(check, machine("dev", "batch", "note"))).To(BeFalse())
	g.Expect(covers(check, machine("other", "web", "note"))).To(BeFalse())
	g.Expect(covers(check, machine("dev", "web", clusterv1.MachineSkipRemediationAnnotation))).To(BeFalse())
	g.Expect(covers(check, machine("dev", "web", clusterv1.PausedAnnotation))).To(BeFalse())
}
