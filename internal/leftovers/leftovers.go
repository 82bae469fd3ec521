// Package leftovers finds what we have made in Docker that no management cluster has an object for.
package leftovers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

// Item is a container of ours, or a volume that has lost its container.
type Item struct {
	Kind, Name string
	// Cluster is its namespace and name.
	Cluster string
	// Owner is the management cluster that has signed it or, if none has, its cluster's id.
	Owner string

	containerID string
	labels      container.Labels
}

// Management is what a management cluster that answers has to say.
type Management struct {
	Name string
	// Selectors match what its objects own.
	Selectors []container.Labels
}

// Search is what is known beside Docker.
type Search struct {
	Engine container.Engine
	// Ask returns the zero Management if none can be asked.
	Ask func(context.Context) (Management, error)
	// HasPlane reports whether the engine has an embedded plane, running or not.
	HasPlane func(context.Context) (bool, error)
	// Gone names owners that the user knows to be gone for good.
	Gone []string
}

// Find returns the items that provably have no owner, and those that may have one elsewhere.
func (s Search) Find(ctx context.Context) (ownerless, foreign []Item, err error) {
	// Docker comes first, since an owner is always made before what it owns.
	items, err := s.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	asked, err := s.Ask(ctx)
	if err != nil {
		return nil, nil, err
	}
	hasPlane, err := s.HasPlane(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(s.Gone) > 0 && hasPlane && !identity.IsEmbedded(asked.Name) {
		return nil, nil, errors.New("only the embedded plane can tell which of these are its own, so give --gone without --management-kubeconfig")
	}
	owned := map[string][]container.Labels{}
	for _, selector := range asked.Selectors {
		owned[selector[identity.ClusterIDLabel]] = append(owned[selector[identity.ClusterIDLabel]], selector)
	}
	var sharedVolumes []Item
	for _, item := range items {
		if slices.ContainsFunc(owned[item.labels[identity.ClusterIDLabel]], item.labels.Matches) {
			continue
		}
		if item.containerID != "" {
			signed, err := identity.SignedBy(ctx, s.Engine, item.containerID)
			if err != nil {
				return nil, nil, err
			}
			item.Owner = cmp.Or(signed, item.Owner)
		} else if item.labels[identity.RoleLabel] == identity.Storage {
			sharedVolumes = append(sharedVolumes, item)
			continue
		}
		// An engine has one embedded plane at most, but may hold nodes for another engine's.
		ofLostPlane := identity.IsEmbedded(item.Owner) && item.labels[identity.EngineLabel] == "" && (!hasPlane || identity.IsEmbedded(asked.Name))
		if item.Owner == asked.Name || ofLostPlane || slices.Contains(s.Gone, item.Owner) {
			ownerless = append(ownerless, item)
		} else {
			foreign = append(foreign, item)
		}
	}

	// A cluster's shared volumes have the owner of its containers, and are kept if any of those is.
	for _, volume := range sharedVolumes {
		isOfCluster := func(item Item) bool {
			return item.containerID != "" && item.labels[identity.ClusterIDLabel] == volume.labels[identity.ClusterIDLabel]
		}
		switch kept, removed := slices.IndexFunc(foreign, isOfCluster), slices.IndexFunc(ownerless, isOfCluster); {
		case kept >= 0:
			volume.Owner = foreign[kept].Owner
			foreign = append(foreign, volume)
		case removed >= 0:
			volume.Owner = ownerless[removed].Owner
			ownerless = append(ownerless, volume)
		case slices.Contains(s.Gone, volume.Owner):
			ownerless = append(ownerless, volume)
		default:
			foreign = append(foreign, volume)
		}
	}
	// These remove themselves, unless their maker was killed before it started them.
	tasks, err := s.Engine.List(ctx, container.TaskLabels)
	for _, task := range tasks {
		if task.State == container.Created && time.Since(task.Made) > 10*time.Minute {
			ownerless = append(ownerless, Item{Kind: "container", Name: task.Name, containerID: task.ID})
		}
	}
	return ownerless, foreign, err
}

func (s Search) list(ctx context.Context) ([]Item, error) {
	ours := identity.Cluster{}.Selector("")
	volumes, err := s.Engine.Volumes(ctx, ours)
	if err != nil {
		return nil, err
	}
	containers, err := s.Engine.List(ctx, ours)
	if err != nil {
		return nil, err
	}
	var items []Item
	add := func(kind, name, id string, labels container.Labels) {
		if clusterID := labels[identity.ClusterIDLabel]; clusterID != "" {
			items = append(items, Item{
				Kind: kind, Name: name, Cluster: labels[identity.NamespaceLabel] + "/" + labels[identity.ClusterLabel],
				Owner: clusterID, containerID: id, labels: labels,
			})
		}
	}
	machineOf := func(labels container.Labels) [2]string {
		return [2]string{labels[identity.ClusterIDLabel], cmp.Or(labels[identity.MachineLabel], labels[identity.PurposeLabel])}
	}
	hasContainer := map[[2]string]bool{}
	for _, c := range containers {
		add("container", c.Name, c.ID, c.Labels)
		hasContainer[machineOf(c.Labels)] = true
	}
	for _, volume := range volumes {
		if !hasContainer[machineOf(volume.Labels)] {
			add("volume", volume.Name, "", volume.Labels)
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name)) })
	return items, nil
}

// Same reports whether two searches have found the same thing.
func (i Item) Same(other Item) bool {
	return i.Name == other.Name && i.containerID == other.containerID
}

// Remove removes the item, with its data.
func (i Item) Remove(ctx context.Context, engine container.Containers) error {
	if i.containerID != "" {
		return engine.Remove(ctx, i.containerID)
	}
	return engine.RemoveVolumes(ctx, i.labels)
}
