package management

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

// part is one of the plane's containers as this build wants it.
type part struct {
	spec container.Spec
	// files returns what the container needs before it starts. It is called only for a new one.
	files func() ([]container.File, error)
	// build identifies the files, if they are not the same for every release.
	build string
}

func (p *Plane) existing(ctx context.Context) (map[string]container.Container, error) {
	found, err := p.Engine.List(ctx, Selector)
	parts := map[string]container.Container{}
	for _, c := range found {
		parts[c.Labels[partLabel]] = c
	}
	return parts, err
}

// surroundings are what a part is made among. It is made again if its network or its keys have been.
type surroundings struct {
	parts              map[string]container.Container
	network, authority string
}

// getRevision returns a digest of everything that a part's container is created from.
func getRevision(part part, existing surroundings) string {
	part.spec.Network = network.Own
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, part.spec, part.build, existing.network, existing.authority)))
}

// create returns the part's container, replacing one that differs or never ran.
func (p *Plane) create(ctx context.Context, part part, existing surroundings) (container.Container, error) {
	spec := part.spec
	spec.Network = network.Own
	revision := getRevision(part, existing)
	spec.Labels = container.Labels{partLabel: spec.Name, revisionLabel: revision, versionLabel: p.Version}

	old, found := existing.parts[spec.Name]
	if found && old.State != container.Created && old.Labels[revisionLabel] == revision {
		return old, nil
	}
	if found {
		p.report(spec.Name, "replacing")
		if err := errors.Join(p.Engine.Stop(ctx, old.ID, stopGrace), p.Engine.Remove(ctx, old.ID)); err != nil {
			return old, err
		}
	}
	id, err := p.Engine.Create(ctx, spec)
	if errors.Is(err, container.ErrNameTaken) {
		return old, fmt.Errorf("a container named %s exists and is not the plane's; rename it, or wait for the other capdock command to end", spec.Name)
	}
	var files []container.File
	if err == nil && part.files != nil {
		if files, err = part.files(); err == nil {
			err = p.Engine.WriteFiles(ctx, id, files...)
		}
	}
	if err != nil {
		return old, fmt.Errorf("creating %s: %w", spec.Name, err)
	}
	return container.Container{ID: id, Name: spec.Name, State: container.Created}, nil
}

func (p *Plane) run(ctx context.Context, c container.Container) error {
	if c.State == container.Running {
		return nil
	}
	p.report(c.Name, "starting")
	if c.State != container.Created && c.State != container.Exited {
		// It is paused, or was waiting for a part that is up now, and Docker's delay may have grown to a minute.
		if err := p.Engine.Stop(ctx, c.ID, 0); err != nil {
			return err
		}
	}
	if err := p.Engine.Start(ctx, c.ID); err != nil {
		return fmt.Errorf("starting %s: %w", c.Name, err)
	}
	return nil
}
