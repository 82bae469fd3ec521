package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
)

// placements remembers the failure domains that were chosen, which the cache shows too late for a burst of machines.
type placements struct {
	mutex  sync.Mutex
	chosen map[client.ObjectKey]string
}

func (p *placements) forget(key client.ObjectKey) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.chosen, key)
}

// place returns the annotations that say where a new machine goes.
func (m *machinePass) place(ctx context.Context) (map[string]string, error) {
	// A cluster whose infrastructure is not ours has no id, so each of its machines gets one.
	records := map[string]string{infrav1.ClusterIDAnnotation: cmp.Or(clusterID(m.dockerCluster), identity.NewID())}
	domain := m.failureDomain()
	// A control plane spreads its own members, over the domains that are meant for it.
	if domain == "" && len(m.dockerCluster.Spec.FailureDomains) > 0 && !util.IsControlPlaneMachine(m.machine) {
		var err error
		if domain, err = m.chooseDomain(ctx); err != nil {
			return nil, err
		}
		records[infrav1.FailureDomainAnnotation] = domain
	}
	if engine := m.dockerCluster.Spec.EngineOf(domain); engine.Host != "" {
		records[infrav1.EngineAnnotation], records[infrav1.EngineSecretAnnotation] = engine.Host, engine.Secret
	}
	return records, nil
}

func (m *machinePass) failureDomain() string {
	return cmp.Or(m.dockerMachine.Annotations[infrav1.FailureDomainAnnotation], m.machine.Spec.FailureDomain)
}

// chooseDomain prefers one that works, then one whose engine has persistent volumes and no machine of the same set or
// pool to mount them, then the one with the fewest of the machine's set or pool, then of all workers.
func (m *machinePass) chooseDomain(ctx context.Context) (string, error) {
	spec, out := m.dockerCluster.Spec, map[string]int{}
	for _, domain := range spec.FailureDomains {
		if spec.OutageOf(domain.Name) != "" || m.isUnreachable(ctx, spec.EngineOf(domain.Name)) {
			out[domain.Name] = 1
		}
	}

	needsNode, err := m.findEnginesWithVolumes(ctx)
	if err != nil {
		return "", err
	}
	m.placements.mutex.Lock()
	defer m.placements.mutex.Unlock()
	var siblings infrav1.DockerMachineList
	err = m.client.List(ctx, &siblings, client.InNamespace(m.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: m.cluster.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return "", err
	}
	groupOf := func(machine *infrav1.DockerMachine) [2]string {
		return [2]string{machine.Labels[clusterv1.MachineSetNameLabel], machine.Labels[identity.PoolLabel]}
	}
	inGroup, workers := map[string]int{}, map[string]int{}
	for _, sibling := range siblings.Items {
		if _, isMember := sibling.Labels[clusterv1.MachineControlPlaneLabel]; isMember || deleting(&sibling) || sibling.Name == m.dockerMachine.Name {
			continue
		}
		domain := cmp.Or(sibling.Annotations[infrav1.FailureDomainAnnotation], sibling.Status.FailureDomain, m.placements.chosen[client.ObjectKeyFromObject(&sibling)])
		if workers[domain]++; groupOf(&sibling) == groupOf(m.dockerMachine) {
			inGroup[domain]++
			delete(needsNode, spec.EngineOf(domain).Host)
		}
	}
	getVolumeRank := func(domain string) int { return map[bool]int{false: 1}[needsNode[spec.EngineOf(domain).Host]] }
	best := slices.MinFunc(spec.FailureDomains, func(a, b clusterv1.FailureDomain) int {
		return cmp.Or(out[a.Name]-out[b.Name], getVolumeRank(a.Name)-getVolumeRank(b.Name),
			inGroup[a.Name]-inGroup[b.Name], workers[a.Name]-workers[b.Name])
	}).Name
	m.placements.chosen[client.ObjectKeyFromObject(m.dockerMachine)] = best
	return best, nil
}

// isUnreachable is false of an engine whose Secret is wrong or yet to come, so that its machine waits and says so.
func (m *machinePass) isUnreachable(ctx context.Context, at infrav1.Engine) bool {
	if at.Host == "" {
		return false
	}
	engine, err := m.engineAt(ctx, m.dockerCluster.Namespace, at)
	return err == nil && engine.Ping(ctx) != nil
}
