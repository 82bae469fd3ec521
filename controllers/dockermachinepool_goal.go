package controllers

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// poolMember has its Machine from when Cluster API makes it, and lacks its DockerMachine only if that was deleted first.
type poolMember struct {
	docker  *infrav1.DockerMachine
	machine *clusterv1.Machine
}

func pairMembers(dockerMachines []infrav1.DockerMachine, machines []clusterv1.Machine) (members []poolMember) {
	unpaired := map[string]*clusterv1.Machine{}
	for i := range machines {
		unpaired[machines[i].Spec.InfrastructureRef.Name] = &machines[i]
	}
	slices.SortFunc(dockerMachines, func(a, b infrav1.DockerMachine) int { return cmp.Compare(a.Name, b.Name) })
	for i := range dockerMachines {
		members = append(members, poolMember{docker: &dockerMachines[i], machine: unpaired[dockerMachines[i].Name]})
		delete(unpaired, dockerMachines[i].Name)
	}
	for _, machine := range unpaired {
		members = append(members, poolMember{machine: machine})
	}
	return members
}

func (m poolMember) leaving() bool {
	if m.machine != nil {
		return deleting(m.machine)
	}
	return deleting(m.docker)
}

func (m poolMember) ready() bool {
	return m.machine != nil && conditions.IsTrue(m.machine, clusterv1.MachineReadyCondition)
}

// broken includes what a MachineHealthCheck has found, which it leaves to a machine's owner.
func (m poolMember) broken() bool {
	return m.docker == nil || deleting(m.docker) || (m.machine != nil && conditions.IsFalse(m.machine, clusterv1.MachineOwnerRemediatedCondition))
}

// worth orders the members that a shrinking pool keeps.
func (m poolMember) worth() int {
	switch {
	case m.machine != nil && metav1.HasAnnotation(m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation):
		return 0
	case !m.ready():
		return 1
	}
	return 2
}

func (m poolMember) domain() string { return m.docker.Annotations[infrav1.FailureDomainAnnotation] }

// poolGoal is what a pool should come to.
type poolGoal struct {
	replicas int
	revision string
	domains  []string
}

func (g poolGoal) fits(m poolMember) bool {
	return m.docker != nil && m.docker.Annotations[infrav1.PoolRevisionAnnotation] == g.revision &&
		(len(g.domains) == 0 || slices.Contains(g.domains, m.domain()))
}

// next returns the failure domains of the members to make now, and the members to delete. While it replaces
// members, a pool has one more than it wants at most, and gives up a ready one only if it has one to spare.
func (g poolGoal) next(members []poolMember) (create []string, remove []poolMember) {
	var current, outdated []poolMember
	for _, m := range members {
		switch {
		case m.leaving():
		case m.broken() || (!g.fits(m) && !m.ready()):
			remove = append(remove, m)
		case g.fits(m):
			current = append(current, m)
		default:
			outdated = append(outdated, m)
		}
	}
	trim := func(group []poolMember, keep int) []poolMember {
		slices.SortStableFunc(group, func(a, b poolMember) int {
			// Of equals, the newest is removed first.
			return cmp.Or(cmp.Compare(b.worth(), a.worth()), a.docker.CreationTimestamp.Compare(b.docker.CreationTimestamp.Time))
		})
		keep = min(keep, len(group))
		remove = append(remove, group[keep:]...)
		return group[:keep]
	}
	current = trim(current, g.replicas)
	ready, inDomain := 0, map[string]int{}
	for _, m := range current {
		if inDomain[m.domain()]++; m.ready() {
			ready++
		}
	}
	trim(outdated, g.replicas-ready)

	for range min(g.replicas-len(current), g.replicas+1-len(members)) {
		domain := ""
		if len(g.domains) > 0 {
			domain = slices.MinFunc(g.domains, func(a, b string) int { return cmp.Compare(inDomain[a], inDomain[b]) })
		}
		create = append(create, domain)
		inDomain[domain]++
	}
	return create, remove
}
