package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/progress"
	"github.com/capdock/capdock/pkg/container"
)

func loadCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "load NAME IMAGE...",
		Short: "Copy local images into every node of a cluster, and into those created later",
		Long:  `IMAGE is an image in Docker, by tag, digest or id, or the path of an archive from "docker save", which may be compressed.`,
		Example: `  capdock load dev app:dev
  capdock load dev ./app.tar`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: s.completeClusters,
		RunE: s.runE(func(cmd *cobra.Command, args []string) error {
			var sources []node.ImageSource
			for _, argument := range args[1:] {
				resolved, err := s.resolveImage(cmd.Context(), argument)
				if err != nil {
					return err
				}
				sources = append(sources, resolved...)
				if source := resolved[0]; source.Unnamed && source.Names[0] != argument {
					s.display.Set(argument, progress.Done, "pods can use it as "+source.Names[0])
				}
			}
			return s.loadImages(cmd.Context(), args[0], sources)
		}),
	}
}

var archivePath = regexp.MustCompile(`^[./~]|\.(tar|tgz|gz|zst|xz|bz2)$`)

// resolveImage prefers an image to a file of the same name, such as a binary beside its Dockerfile.
func (s *session) resolveImage(ctx context.Context, argument string) ([]node.ImageSource, error) {
	sources, err := node.ResolveImage(ctx, s.engine, argument)
	isInvalid := errors.Is(err, node.ErrInvalidReference)
	if !isInvalid && !errors.Is(err, container.ErrNotFound) {
		return sources, err
	}
	info, statErr := os.Stat(argument)
	switch {
	case statErr == nil && info.Mode().IsRegular():
		source, err := node.ReadImageArchive(argument)
		if err != nil {
			return nil, badInputf(`Docker has no image %q, and that file is not an archive from "docker save": %w`, argument, err)
		}
		return []node.ImageSource{source}, nil
	case archivePath.MatchString(argument):
		return nil, badInputf("%q is not an archive: %w", argument, cmp.Or(statErr, errors.New("it is not a regular file")))
	case isInvalid:
		return nil, badInputf("%q is not an image's name, such as app:dev: %w", argument, err)
	}
	return nil, badInputf("Docker has no image %s; build or pull it first", argument)
}

func (s *session) loadImages(ctx context.Context, name string, sources []node.ImageSource) error {
	c, cluster, err := s.find(ctx, name)
	if err != nil {
		return err
	}
	if cluster.Reason == clusters.Stopped {
		return fmt.Errorf("cluster %s is stopped. %s", cluster.Name, cluster.Message)
	}
	nodes, unlisted := c.Nodes(ctx, cluster, s.engine)
	if len(nodes) == 0 {
		return cmp.Or(unlisted, fmt.Errorf("cluster %s has no nodes yet; see %s", cluster.Name, cluster.FormatCommand("status")))
	}
	loader := &node.ImageLoader{From: s.engine}
	loadErr := s.loadIntoNodes(ctx, loader, nodes, sources)
	// An image that no node accepts would fail every later node too.
	if errors.Is(loadErr, errImageRejected) || !cluster.HasSharedStorage() {
		return errors.Join(loadErr, unlisted)
	}
	if err := cluster.GetImageStore(s.engine, nodes).Save(ctx, loader, sources); err != nil {
		return errors.Join(loadErr, err)
	}
	// A node that was created meanwhile may have read the store before the images were in it.
	current, unlisted := c.Nodes(ctx, cluster, s.engine)
	current = slices.DeleteFunc(current, func(n clusters.Container) bool {
		return slices.ContainsFunc(nodes, func(seen clusters.Container) bool { return seen.ID == n.ID && seen.State != container.Created })
	})
	return errors.Join(loadErr, s.loadIntoNodes(ctx, loader, current, sources), unlisted)
}

var errImageRejected = errors.New("cannot load")

func (s *session) loadIntoNodes(ctx context.Context, loader *node.ImageLoader, nodes []clusters.Container, sources []node.ImageSource) error {
	var group errgroup.Group
	var notRunning []error
	for _, target := range nodes {
		switch target.State {
		case container.Running:
			group.Go(func() error { return s.loadIntoNode(ctx, loader, target, sources) })
		case container.Created:
			// It reads the store after it has booted.
		default:
			s.display.Set(target.Name, progress.Failed, "is not running")
			notRunning = append(notRunning, fmt.Errorf("node %s is %s, and was given no image; start it, and load again", target.Name, target.State))
		}
	}
	return errors.Join(append(notRunning, group.Wait())...)
}

func (s *session) loadIntoNode(ctx context.Context, loader *node.ImageLoader, c clusters.Container, sources []node.ImageSource) error {
	loadedCount := 0
	for _, source := range sources {
		name := source.Names[0]
		s.display.Set(c.Name, progress.Working, "checking and loading "+name)
		loaded, err := loader.Refresh(ctx, c.Node(), source)
		if err != nil {
			s.display.Set(c.Name, progress.Failed, "cannot load "+name)
			return fmt.Errorf("%w %s into %s: %w", errImageRejected, name, c.Name, err)
		}
		if loaded {
			loadedCount++
		}
	}
	s.display.Set(c.Name, progress.Done, fmt.Sprintf("%d loaded, %d there already", loadedCount, len(sources)-loadedCount))
	return nil
}
