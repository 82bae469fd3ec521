package clusters

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// Container is one of a cluster's, with the engine that has it.
type Container struct {
	container.Container
	Engine container.Engine
}

// Node is for a container that IsNode.
func (c Container) Node() node.Node { return node.Node{Engine: c.Engine, ID: c.ID} }

// IsNode tells a cluster's nodes from its load balancer and helpers.
func (c Container) IsNode() bool { return c.Labels[identity.MachineLabel] != "" }

// Engines returns our own and those others that the cluster has machines on. With an error, it returns the rest.
func (c *Client) Engines(ctx context.Context, cluster Cluster, own container.Engine) ([]container.Engine, error) {
	engines := []container.Engine{own}
	var errs []error
	for _, at := range cluster.engines {
		if engine, err := c.remote(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: at.Secret}, at); err != nil {
			errs = append(errs, fmt.Errorf("the credentials for %s, in Secret %s: %w", at.Host, at.Secret, err))
		} else {
			engines = append(engines, engine)
		}
	}
	return engines, errors.Join(errs...)
}

func (c *Client) remote(ctx context.Context, secretKey client.ObjectKey, at infrav1.Engine) (container.Engine, error) {
	key := [2]string{secretKey.String(), at.Host}
	if known, found := c.remotes.Load(key); found {
		return known.(container.Engine), nil
	}
	secret := &corev1.Secret{}
	if err := c.Get(ctx, secretKey, secret); err != nil {
		return nil, err
	}
	docker, err := container.NewRemoteDocker(at.Host, secret.Data)
	if err != nil {
		return nil, err
	}
	engine := container.WithDeadlines(container.Monitored(context.WithoutCancel(ctx), docker, at.Host))
	c.remotes.Store(key, engine)
	return engine, nil
}

// Containers returns all that the cluster has. With an error, it returns those of the engines that answer.
func (c *Client) Containers(ctx context.Context, cluster Cluster, own container.Engine) ([]Container, error) {
	engines, err := c.Engines(ctx, cluster, own)
	var all []Container
	for _, engine := range engines {
		for _, selector := range cluster.Selectors {
			found, listErr := engine.List(ctx, selector)
			err = errors.Join(err, listErr)
			for _, one := range found {
				all = append(all, Container{one, engine})
			}
		}
	}
	return all, err
}

// Nodes is Containers for only the nodes.
func (c *Client) Nodes(ctx context.Context, cluster Cluster, own container.Engine) ([]Container, error) {
	all, err := c.Containers(ctx, cluster, own)
	return slices.DeleteFunc(all, func(c Container) bool { return !c.IsNode() }), err
}

// HasSharedStorage is false for an externally managed cluster, whose volumes nothing would remove.
func (c Cluster) HasSharedStorage() bool { return c.id.ID != "" }

// GetImageStore returns the cluster's store on the local engine. nodes are the cluster's, and must not be empty.
func (c Cluster) GetImageStore(local container.Engine, nodes []Container) node.ImageStore {
	image := node.Image(c.Version)
	// Containers lists those of the local engine first.
	if nodes[0].Labels[identity.EngineLabel] == "" {
		image = nodes[0].ImageID
	}
	return node.NewImageStore(local, c.id, c.Name, image)
}

// RemoveIdleStorage removes the cluster's volumes from the configured engines on which it has no machine.
func (c *Client) RemoveIdleStorage(ctx context.Context, cluster Cluster) error {
	var errs []error
	for _, at := range cluster.configuredEngines {
		if !cluster.HasSharedStorage() || slices.Contains(cluster.engines, at) {
			continue
		}
		engine, err := c.remote(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: at.Secret}, at)
		if err == nil {
			err = engine.RemoveVolumes(ctx, cluster.id.Selector(identity.Storage))
		}
		if err != nil {
			errs = append(errs, fmt.Errorf(`cannot check %s for the volumes of cluster %s; run "capdock prune" there: %w`, at.Host, cluster.Name, err))
		}
	}
	return errors.Join(errs...)
}
