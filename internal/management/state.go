package management

import (
	"context"
	"errors"
	"time"

	"github.com/capdock/capdock/pkg/container"
)

// Why there is no plane to connect to.
var (
	ErrAbsent  = errors.New(`there is no management plane; start one with "capdock up" or "capdock init"`)
	ErrStopped = errors.New(`the management plane is stopped; "capdock start" starts it with its clusters, and "capdock init" alone`)
	// ErrIncomplete is cured by Start.
	ErrIncomplete = errors.New("a part of the management plane is missing or does not run")
)

// stopOrder has each part before those that it needs.
var stopOrder = []string{managerName, collectorName, apiServerName, etcdName}

// Exists reports whether anything of a plane is in the engine.
func (p *Plane) Exists(ctx context.Context) (bool, error) {
	volumes, err := p.Engine.Volumes(ctx, Selector)
	return len(volumes) > 0, err
}

// Check returns nil if every part runs, and otherwise one of the errors above, or the engine's.
func (p *Plane) Check(ctx context.Context) error {
	parts, err := p.existing(ctx)
	if err != nil {
		return err
	}
	count := map[container.State]int{}
	for _, part := range parts {
		count[part.State]++
	}
	switch len(stopOrder) {
	case count[container.Running]:
		return nil
	case count[container.Exited]:
		return ErrStopped
	}
	if exists, err := p.Exists(ctx); err != nil {
		return err
	} else if !exists {
		return ErrAbsent
	}
	return ErrIncomplete
}

const stopGrace = 10 * time.Second

// Stop frees the plane's memory until the next Start, even across a restart of the engine.
func (p *Plane) Stop(ctx context.Context) error {
	parts, err := p.existing(ctx)
	for _, name := range stopOrder {
		if part, found := parts[name]; found {
			p.report(name, "stopping")
			err = errors.Join(err, p.Engine.Stop(ctx, part.ID, stopGrace))
		}
	}
	return err
}
