package clusters

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// objects is one reading of the management cluster.
type objects struct {
	clusters       clusterv1.ClusterList
	dockerClusters infrav1.DockerClusterList
	controlPlanes  controlplanev1.KubeadmControlPlaneList
	deployments    clusterv1.MachineDeploymentList
	sets           clusterv1.MachineSetList
	pools          clusterv1.MachinePoolList
	dockerPools    infrav1.DockerMachinePoolList
	machines       clusterv1.MachineList
	dockerMachines infrav1.DockerMachineList
	addons         addonsv1.ClusterResourceSetBindingList
}

// Observe returns the state of the clusters in a namespace, or in all if it is empty.
func (c *Client) Observe(ctx context.Context, namespace string) ([]Cluster, error) {
	return c.observe(ctx, client.ObjectKey{Namespace: namespace})
}

// observe reads only one cluster's objects if the key has a name. Owners are read before what
// they own, so that a spec that they have seen is seen below too.
func (c *Client) observe(ctx context.Context, key client.ObjectKey) ([]Cluster, error) {
	var all objects
	type selectors = map[client.ObjectList]client.ListOption
	read := func(lists selectors) error {
		var group errgroup.Group
		for list, selector := range lists {
			options := []client.ListOption{client.InNamespace(key.Namespace)}
			if key.Name != "" {
				options = append(options, selector)
			}
			group.Go(func() error { return c.List(ctx, list, options...) })
		}
		err := group.Wait()
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the management cluster lacks Cluster API or this provider: %w", err)
		}
		return err
	}
	named := func(name string) client.ListOption { return client.MatchingFields{"metadata.name": name} }
	labelled := client.MatchingLabels{clusterv1.ClusterNameLabel: key.Name}

	if err := read(selectors{&all.clusters: named(key.Name)}); err != nil {
		return nil, err
	}
	if len(all.clusters.Items) == 0 {
		return []Cluster{}, nil
	}
	spec := all.clusters.Items[0].Spec
	if err := read(selectors{
		&all.dockerClusters: named(spec.InfrastructureRef.Name), &all.controlPlanes: named(spec.ControlPlaneRef.Name),
		&all.deployments: labelled, &all.pools: labelled, &all.addons: named(key.Name),
	}); err != nil {
		return nil, err
	}
	if len(all.pools.Items) > 0 {
		if err := read(selectors{&all.dockerPools: labelled}); err != nil {
			return nil, err
		}
	}
	if err := read(selectors{&all.sets: labelled, &all.machines: labelled, &all.dockerMachines: labelled}); err != nil {
		return nil, err
	}
	return all.summarize(), nil
}

// NotFoundError says that there is no such cluster.
type NotFoundError struct{ Key client.ObjectKey }

func (e NotFoundError) Error() string {
	return fmt.Sprintf(`there is no cluster %s in namespace %s; "capdock status" lists them`, e.Key.Name, e.Key.Namespace)
}

// ObserveOne returns the state of one cluster.
func (c *Client) ObserveOne(ctx context.Context, key client.ObjectKey) (Cluster, error) {
	found, err := c.observe(ctx, key)
	if err != nil {
		return Cluster{}, err
	}
	if len(found) == 0 || key.Name == "" {
		return Cluster{}, NotFoundError{key}
	}
	return found[0], nil
}
