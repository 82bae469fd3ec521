package storage

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/capdock/capdock/pkg/container"
)

//go:embed move.sh
var moveScript string

// Mover moves volume directories between the cluster's Docker volume and a node of format version 1, which has
// them in its own /var. Docker cannot add a mount to such a node. The node need not run, or even exist.
type Mover struct {
	Engine container.Images
	// Image is a node image.
	Image string
	// NodeVolume is the name of the node's /var volume.
	NodeVolume    string
	ClusterVolume container.Mount
}

// MoveToCluster moves the named directories, or all, out of the node. No pod may be using them.
func (m Mover) MoveToCluster(ctx context.Context, names ...string) error {
	return m.runMoveScript(ctx, "to-cluster", names...)
}

// MoveToNode moves a directory into the node, if the cluster's volume has it.
func (m Mover) MoveToNode(ctx context.Context, name string) error {
	return m.runMoveScript(ctx, "to-node", name)
}

func (m Mover) runMoveScript(ctx context.Context, direction string, names ...string) error {
	m.ClusterVolume.Target = "/cluster"
	err := m.Engine.RunTask(ctx, container.Task{
		Image:   m.Image,
		Command: append([]string{"bash", "-c", moveScript, "bash", direction}, names...),
		Mounts:  []container.Mount{m.ClusterVolume, {Source: m.NodeVolume, Target: "/node"}},
	})
	if err != nil {
		return fmt.Errorf("moving persistent volumes between the node and Docker volume %s: %w", m.ClusterVolume.Source, err)
	}
	return nil
}
