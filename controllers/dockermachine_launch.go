package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

// nodeLaunch takes a node from wherever it is, nothing included, to booted.
type nodeLaunch struct {
	*machineReconciler
	engine   container.Engine
	id       identity.Cluster
	selector container.Labels
	spec     container.Spec
	machine  client.ObjectKey
	// mustPin is false on a network that someone else chose for an externally managed cluster.
	mustPin  bool
	withIPv6 bool
	// chosenPorts are the host ports that another attempt would not draw anew.
	chosenPorts []uint16
}

func (l *nodeLaunch) run(ctx context.Context) error {
	existing, err := findContainer(ctx, l.engine, l.selector)
	if err != nil {
		return err
	}
	if existing != nil && existing.State != container.Created {
		return explainBoot(node.Node{Engine: l.engine, ID: existing.ID}.AwaitBoot(ctx))
	}
	// One that never started holds nothing, and its address may be why.
	if existing != nil {
		if err := l.engine.Remove(ctx, existing.ID); err != nil {
			return err
		}
	}
	if err := l.checkNetwork(ctx, l.spec.Network, l.withIPv6, l.spec.Labels[identity.EngineLabel] != ""); err != nil {
		return err
	}
	if _, err := container.EnsureImage(ctx, l.engine, l.spec.Image); err != nil {
		return explainPull(err, "spec.customImage")
	}
	endTurn, err := l.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()

	n := node.Node{Engine: l.engine}
	start := func(spec container.Spec) (err error) {
		renamed := spec
		renamed.Name = l.id.Distinct(spec.Name)
		if n.ID, err = createOrRename(ctx, l.engine, l.selector, spec, renamed); err != nil {
			return fmt.Errorf("creating the container: %w", err)
		}
		files := []container.File{identity.Signature(l.management)}
		if storage.IsShared(spec.Labels) {
			files = append(files, storage.GetDefaultClassFile())
		}
		if err := n.Start(ctx, files...); err != nil {
			return discardIfUnpinned(ctx, l.engine, n.ID, fmt.Errorf("starting the container: %w", err))
		}
		return nil
	}
	err = l.pinned(ctx, l.spec, l.withIPv6, start)
	if errors.Is(err, container.ErrCannotPin) && !l.mustPin {
		err = start(l.spec)
	}
	if errors.Is(err, container.ErrPortTaken) && len(l.chosenPorts) > 0 {
		return explainPorts(l.chosenPorts, ". If that is another machine, use the DockerCluster's spec.publishedPorts, which all share")
	}
	if err != nil {
		return err
	}
	return explainBoot(n.AwaitBoot(ctx))
}

// awaitTurn holds a worker back behind the others, but only for as long as it has no bootstrap data to run.
func (l *nodeLaunch) awaitTurn(ctx context.Context) (endTurn func(), err error) {
	for {
		machine := &clusterv1.Machine{}
		if err := l.client.Get(ctx, l.machine, machine); err != nil {
			return nil, err
		}
		if machine.Spec.Bootstrap.DataSecretName != nil || util.IsControlPlaneMachine(machine) {
			return func() {}, nil
		}
		select {
		case l.earlyBoots <- struct{}{}:
			return func() { <-l.earlyBoots }, nil
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func explainBoot(err error) error {
	// Only the node's own output is held against it.
	if _, silent := errors.AsType[*container.SilenceError](err); !silent {
		return err
	}
	advice := hostAdvice(err.Error())
	if strings.HasSuffix(advice, container.FullDiskAdvice) {
		return err
	}
	// The kernel blames a script for its missing interpreter.
	if strings.Contains(err.Error(), "start.sh: no such file") {
		advice = " This one has no bash."
	}
	return stalled("BootFailed", "Check the image, which must be a kindest/node image.%s %v", advice, err)
}
