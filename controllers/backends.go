package controllers

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

const apiServerPort = bootstrap.DefaultAPIServerPort

// syncBackends brings the running haproxy in line with the control plane and the template.
func (p *provider) syncBackends(ctx context.Context, dockerCluster *infrav1.DockerCluster) error {
	id := identityOf(dockerCluster)
	defer lock(p.loadBalancerLocks, id.ID)()

	haproxy, err := findContainer(ctx, p.Engine, id.Selector(identity.LoadBalancer))
	if err != nil {
		return err
	}
	if haproxy == nil || haproxy.State != container.Running {
		return waiting("WaitingForLoadBalancer", "Waiting for the load balancer to run").retry(time.Second)
	}
	template, err := p.haproxyTemplate(ctx, dockerCluster)
	if err != nil {
		return err
	}
	config, err := p.renderConfig(ctx, dockerCluster, template)
	reloaded := false
	if err == nil {
		reloaded, err = loadbalancer.Reload(ctx, p.Engine, haproxy.ID, config)
	}
	if invalid, ok := errors.AsType[*loadbalancer.ConfigError](err); ok {
		return stalled("InvalidHAProxyTemplate", "haproxy keeps its running configuration until the template is fixed: %v", invalid.Cause)
	}
	if reloaded {
		ctrl.LoggerFrom(ctx).Info("Reloaded haproxy", "container", haproxy.Name)
	}
	return err
}

func (p *provider) haproxyTemplate(ctx context.Context, dockerCluster *infrav1.DockerCluster) (string, error) {
	ref := dockerCluster.Spec.LoadBalancer.CustomHAProxyConfigTemplateRef
	if ref == nil {
		return loadbalancer.DefaultTemplate, nil
	}
	configMap, err := optional[corev1.ConfigMap](ctx, p.apiReader, dockerCluster.Namespace, ref.Name)
	if err != nil {
		return "", err
	}
	if configMap == nil || configMap.Data["value"] == "" {
		return "", stalled("HAProxyTemplateMissing", `Create ConfigMap %s, with the haproxy template under the key "value"`, ref.Name)
	}
	return configMap.Data["value"], nil
}

func (p *provider) renderConfig(ctx context.Context, dockerCluster *infrav1.DockerCluster, template string) ([]byte, error) {
	members, err := p.membersOf(ctx, dockerCluster)
	if err != nil {
		return nil, err
	}
	var ports []string
	for _, port := range dockerCluster.Spec.LoadBalancer.AdditionalPorts {
		ports = append(ports, strconv.Itoa(int(port)))
	}
	return loadbalancer.Render(template, loadbalancer.Config{
		AdditionalPorts:          ports,
		FrontendControlPlanePort: strconv.Itoa(int(dockerCluster.Spec.ControlPlaneEndpoint.Port)),
		BackendControlPlanePort:  strconv.Itoa(apiServerPort),
		BackendServers:           members.backends(),
	})
}

// members are a control plane's containers, by how far they are in their life.
type members struct{ joining, serving, leaving []container.Container }

func (p *provider) membersOf(ctx context.Context, dockerCluster *infrav1.DockerCluster) (sorted members, err error) {
	all, err := p.containersOf(ctx, dockerCluster, identity.ControlPlane)
	if err != nil {
		return sorted, err
	}
	for _, member := range all {
		group := &sorted.joining
		dockerMachine, isLeaving, err := p.machineOf(ctx, member.Container)
		if err != nil {
			return sorted, err
		}
		switch {
		case isLeaving:
			group = &sorted.leaving
		case dockerMachine.Spec.ProviderID != "":
			group = &sorted.serving
		case member.engine != nil:
			// The cache may be behind the node.
			status, err := node.Node{Engine: member.engine, ID: member.ID}.Status(ctx)
			if err != nil {
				return sorted, err
			}
			if status.Succeeded {
				group = &sorted.serving
			}
		}
		*group = append(*group, member.Container)
	}
	return sorted, nil
}

// backends keeps a stopped member: haproxy's checks take it out, and put it back without us.
func (m members) backends() map[string]loadbalancer.Backend {
	// A member that is joining gets no traffic until it works, unless it is the first: kubeadm
	// init goes through the load balancer. Nor is the last one drained.
	if len(m.serving) == 0 {
		m = members{serving: slices.Concat(m.joining, m.leaving)}
	}
	backends := map[string]loadbalancer.Backend{}
	for weight, group := range map[int][]container.Container{loadbalancer.Serving: m.serving, loadbalancer.Draining: m.leaving} {
		for _, member := range group {
			backends[member.Name] = loadbalancer.Backend{Address: member.Address().String(), Weight: weight}
		}
	}
	return backends
}

// machineOf returns a container's DockerMachine, and whether it or its Machine is gone or going.
func (p *provider) machineOf(ctx context.Context, c container.Container) (*infrav1.DockerMachine, bool, error) {
	namespace := c.Labels[identity.NamespaceLabel]
	dockerMachine, err := optional[infrav1.DockerMachine](ctx, p.client, namespace, c.Labels[identity.MachineLabel])
	if dockerMachine == nil {
		return nil, true, err
	}
	machine, err := optional[clusterv1.Machine](ctx, p.client, namespace, ownerName(dockerMachine, "Machine"))
	return dockerMachine, deleting(dockerMachine) || (machine != nil && deleting(machine)), err
}

// fence sends a member's clients to the others, if one of those serves. An API server that has lost
// its etcd keeps its connections and answers nothing, and haproxy never ends a connection itself.
func (m *machinePass) fence(ctx context.Context) error {
	if !m.isBackend() {
		return nil
	}
	members, err := m.membersOf(ctx, m.dockerCluster)
	if err != nil || !slices.ContainsFunc(members.serving, func(other container.Container) bool {
		return other.ID != m.container.ID && other.State == container.Running
	}) {
		return err
	}
	return m.node().Fence(ctx, m.dockerCluster.LoadBalancerAddress())
}

func (m *machinePass) unfence(ctx context.Context) error {
	if !m.isBackend() {
		return nil
	}
	return m.node().Unfence(ctx, m.dockerCluster.LoadBalancerAddress())
}
