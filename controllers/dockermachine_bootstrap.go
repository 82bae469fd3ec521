package controllers

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
)

const (
	defaultBootstrapTimeout = 5 * time.Minute
	// Secrets are not watched, which would take the right to list them all.
	secretRetryDelay = 5 * time.Second
)

func (m *machinePass) ensureBootstrapped(ctx context.Context) error {
	timeout := defaultBootstrapTimeout
	if given := m.dockerMachine.Spec.BootstrapTimeout; given != nil {
		timeout = given.Duration
	}
	n := m.node()
	if !m.status.Delivered {
		program, err := m.compile(ctx)
		if err != nil {
			return err
		}
		if err := n.Deliver(ctx, program, timeout); err != nil {
			return fmt.Errorf("delivering the bootstrap data: %w", err)
		}
		m.status.Ignored = program.Ignored
	}

	var leftOut error
	if len(m.status.Ignored) > 0 {
		leftOut = waiting("PartlyIgnored", "Left out of the bootstrap: %s", strings.Join(m.status.Ignored, "; "))
	}
	setCondition(m.dockerMachine, infrav1.BootstrapDataAppliedCondition, leftOut)

	switch {
	case m.status.Failure != nil:
		return m.explainFailure(ctx, m.status.Failure)
	case m.status.Succeeded:
		return nil
	case m.status.Crash != nil:
		return m.explainCrash(ctx)
	}
	progress := waiting("Bootstrapping", `Running the bootstrap steps; follow them with "docker logs -f %s"`, m.container.Name)
	return m.jobs.run(m.dockerMachine, "bootstrap", progress, func(ctx context.Context) error { return n.AwaitBootstrap(ctx, timeout) })
}

func (m *machinePass) compile(ctx context.Context) (*bootstrap.Program, error) {
	name := m.machine.Spec.Bootstrap.DataSecretName
	// A pool's Machine has an empty name until its MachinePool is read.
	if name == nil || *name == "" {
		return nil, waiting("WaitingForBootstrapData", "The node has booted and waits for the Machine's bootstrap data")
	}
	secret, err := m.bootstrapSecret(ctx, m.machine.Namespace, *name)
	if err != nil {
		return nil, err
	}
	program, err := bootstrap.Compile(secret.Data["value"], string(secret.Data["format"]), m.instance())
	if err != nil {
		return nil, stalled("BootstrapDataInvalid", "The bootstrap data in Secret %s cannot be used: %v", *name, err).retry(secretRetryDelay)
	}
	return program, nil
}

func (p *provider) bootstrapSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret, err := optional[corev1.Secret](ctx, p.apiReader, namespace, name)
	if err == nil && (secret == nil || len(secret.Data["value"]) == 0) {
		return nil, stalled("BootstrapDataMissing", `Create Secret %s, with the bootstrap data under the key "value"`, name).retry(secretRetryDelay)
	}
	return secret, err
}

func (m *machinePass) instance() bootstrap.Instance {
	instance := bootstrap.Instance{
		Hostname:          m.container.Name,
		Address:           m.container.Address(),
		ProviderID:        node.ProviderID(m.container.Name),
		FailureDomain:     m.container.Labels[identity.FailureDomainLabel],
		KubernetesVersion: m.machine.Spec.Version,
		APIServerPort:     m.cluster.Spec.ClusterNetwork.APIServerPort,
	}
	// Elsewhere the address may not be pinned.
	if m.hasOurLoadBalancer() {
		for _, f := range familiesOf(m.cluster) {
			instance.NodeAddresses = append(instance.NodeAddresses, f.addressOf(*m.container).String())
		}
	}
	return instance
}

func (m *machinePass) explainFailure(ctx context.Context, failure *node.Failure) error {
	// The component's error says more than kubeadm's timeout.
	if m.status.Crash != nil {
		return m.explainCrash(ctx)
	}
	fix := "Bootstrap runs only once. " + m.getRecoveryHint(ctx)
	if failure.Step == "" {
		return stalled("BootstrapFailed", "Bootstrap %s. %s", failure.Result, fix)
	}
	return stalled("BootstrapFailed", `Step %s %s.%s %s Its whole output: "docker exec %s cat %s".%s`,
		failure.Step, failure.Result, hostAdvice(failure.Output), fix, m.container.Name, failure.Log, m.showable(ctx, failure.Output))
}

// showable returns the end of a node's output, on a line of its own. Only the bootstrap data says
// what in it is secret, so without that nothing is shown.
func (m *machinePass) showable(ctx context.Context, output string) string {
	program, err := m.compile(ctx)
	if err != nil {
		return ""
	}
	const shownBytes = 1500
	output = strings.TrimSpace(program.Redact(output))
	return "\n" + output[max(0, len(output)-shownBytes):]
}
