package clusters

import (
	"cmp"
	"context"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/leftovers"
)

// Owners returns what the management cluster's objects own in Docker, whether or not they have a Cluster.
func (c *Client) Owners(ctx context.Context, embedded bool) (found leftovers.Management, err error) {
	var dockerClusters infrav1.DockerClusterList
	var dockerMachines infrav1.DockerMachineList
	found.Name, err = controllers.ManagementName(ctx, c, embedded)
	if err := cmp.Or(err, c.List(ctx, &dockerClusters), c.List(ctx, &dockerMachines)); err != nil {
		return found, err
	}
	for _, d := range dockerClusters.Items {
		id := identity.Cluster{ID: d.Annotations[infrav1.ClusterIDAnnotation], Namespace: d.Namespace, DockerCluster: d.Name}
		found.Selectors = append(found.Selectors, id.OwnSelectors()...)
		found.Selectors = append(found.Selectors, id.Selector(identity.Storage))
	}
	for _, m := range dockerMachines.Items {
		id := identity.Cluster{ID: m.Annotations[infrav1.ClusterIDAnnotation], Namespace: m.Namespace}
		found.Selectors = append(found.Selectors, id.MachineSelector(m.Name), id.Selector(identity.Storage))
	}
	return found, nil
}
