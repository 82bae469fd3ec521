package controllers

import (
	"flag"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func newMember(revision, domain string) poolMember {
	m := poolMember{&infrav1.DockerMachine{}, &clusterv1.Machine{}}
	m.docker.Annotations = map[string]string{infrav1.PoolRevisionAnnotation: revision, infrav1.FailureDomainAnnotation: domain}
	return m
}

func turnReady(m poolMember) {
	conditions.Set(m.machine, metav1.Condition{Type: clusterv1.MachineReadyCondition, Status: metav1.ConditionTrue})
}

// Members turn ready and go in any order.
func TestPoolsConvergeWithinTheirBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, goal := NewWithT(t), poolGoal{replicas: rapid.IntRange(0, 6).Draw(t, "replicas"), revision: "new", domains: []string{"a", "b"}}
		var members []poolMember
		for _, revision := range rapid.SliceOfN(rapid.SampledFrom([]string{"old", "new"}), 0, 8).Draw(t, "members") {
			members = append(members, newMember(revision, "a"))
			turnReady(members[len(members)-1])
		}
		serving := func() int {
			return len(slices.DeleteFunc(slices.Clone(members), func(m poolMember) bool { return m.leaving() || !m.ready() }))
		}
		most, leastServing := max(len(members), goal.replicas+1), min(len(members), goal.replicas)

		for range 200 {
			create, remove := goal.next(members)
			for _, m := range remove {
				m.machine.DeletionTimestamp = new(metav1.Now())
			}
			for _, domain := range create {
				members = append(members, newMember(goal.revision, domain))
			}
			g.Expect(len(members)).To(BeNumerically("<=", most))
			g.Expect(serving()).To(BeNumerically(">=", leastServing))

			changing := slices.DeleteFunc(slices.Clone(members), func(m poolMember) bool { return m.ready() && !m.leaving() })
			if len(changing) == 0 {
				break
			}
			if next := rapid.SampledFrom(changing).Draw(t, "next"); next.leaving() {
				members = slices.DeleteFunc(members, func(m poolMember) bool { return m == next })
			} else {
				turnReady(next)
			}
		}
		g.Expect(serving()).To(Equal(goal.replicas))
		g.Expect(slices.DeleteFunc(members, goal.fits)).To(BeEmpty())
	})
}

func TestPoolsSpreadOverDomainsAndLoseTheChosenMember(t *testing.T) {
	g := NewWithT(t)
	create, _ := poolGoal{replicas: 4, revision: "r", domains: []string{"a", "b"}}.next([]poolMember{newMember("r", "a")})
	g.Expect(create).To(ConsistOf("a", "b", "b"))

	chosen := newMember("r", "")
	chosen.machine.Annotations = map[string]string{clusterv1.DeleteMachineAnnotation: ""}
	turnReady(chosen)
	_, remove := poolGoal{replicas: 1, revision: "r"}.next([]poolMember{chosen, newMember("r", "")})
	g.Expect(remove).To(ConsistOf(chosen))
}
