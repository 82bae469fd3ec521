package controllers

import (
	"context"
	"net/netip"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/hints"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// outage lets a bootstrap end first.
func (m *machinePass) outage() infrav1.OutageType {
	if m.status.IsBootstrapping() && m.container.State == container.Running {
		return ""
	}
	return m.dockerCluster.Spec.OutageOf(m.failureDomain())
}

func (m *machinePass) explainOutage() error {
	return stalled(m.outage().Reason(), `Failure domain %s is out; bring it back with %s, or take it out of the DockerCluster's spec.outages`,
		m.failureDomain(), hints.Cluster{Namespace: m.cluster.Namespace, Name: m.cluster.Name}.FormatCommand("zone up", m.failureDomain()))
}

// ensurePower starts again only a node that it has stopped itself.
func (m *machinePass) ensurePower() error {
	switch down := m.outage() == infrav1.OutageDown; {
	case down && m.container.State == container.Running:
		return m.jobs.run(m.dockerMachine, "power", waiting("PoweringOff", "Stopping the node with its failure domain"), m.node().PowerOff)
	case down:
		return m.explainOutage()
	case m.status.PoweredOff:
		return m.jobs.run(m.dockerMachine, "power", waiting("PoweringOn", "Starting the node with its failure domain"), m.node().PowerOn)
	}
	return nil
}

func (m *machinePass) ensureConnectivity(context.Context) error {
	n, dockerCluster, domain := m.node(), m.dockerCluster, m.failureDomain()
	switch isolated := m.outage() == infrav1.OutageIsolated; {
	case isolated && m.status.Isolation == node.Isolated:
		return m.explainOutage()
	case isolated:
		return m.jobs.run(m.dockerMachine, "isolation", waiting("Isolating", "Cutting the node off with its failure domain"), func(ctx context.Context) error {
			all, err := m.containersOf(ctx, dockerCluster, "")
			if err != nil {
				return err
			}
			var peers []netip.Addr
			for _, c := range all {
				if c.Labels[identity.FailureDomainLabel] == domain {
					peers = append(peers, c.Addresses()...)
				}
			}
			return n.Isolate(ctx, peers)
		})
	case m.status.Isolation != "":
		return m.jobs.run(m.dockerMachine, "isolation", waiting("Reconnecting", "Connecting the node with its failure domain"), n.Reconnect)
	}
	return nil
}
