// Package storage defines the persistent volumes of workload clusters. Each is a directory in a Docker volume that
// belongs to the cluster and that all its nodes on one engine mount, so that the data outlives any node.
package storage

import (
	_ "embed"
	"slices"

	"github.com/capdock/capdock/internal/fields"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

const (
	// Provisioner is the name by which a StorageClass selects this provider.
	Provisioner = "capdock.io/volumes"
	// LocalPathProvisioner is the one in kind's node images, which clusters of format version 1 used.
	LocalPathProvisioner = "rancher.io/local-path"
	// DefaultClassName is the name of the default StorageClass.
	DefaultClassName = "standard"
	// Directory holds the volumes in each node. It is kind's, so that an extra mount there has the same effect.
	Directory = "/var/local-path-provisioner"
)

//go:embed storageclass.yaml
var defaultClass []byte

// GetDefaultClassFile returns the file that replaces the node image's storage manifest, which bootstrap data
// applies to install the default StorageClass.
func GetDefaultClassFile() container.File {
	return container.File{Path: "/kind/manifests/default-storage.yaml", Mode: 0o644, Content: defaultClass}
}

// GetMount returns the mount of the cluster's Docker volume for persistent volumes.
func GetMount(id identity.Cluster, clusterName string) container.Mount {
	return id.GetVolumeMount(clusterName, "volumes", Directory)
}

// Attach adds mount to a node's spec, unless an extra mount provides Directory, and sets identity.StorageLabel.
func Attach(spec *container.Spec, mount container.Mount) {
	if index := slices.IndexFunc(spec.Mounts, func(m container.Mount) bool { return m.Target == Directory }); index >= 0 {
		mount = spec.Mounts[index]
	} else {
		spec.Mounts = append(spec.Mounts, mount)
	}
	spec.Labels[identity.StorageLabel] = fields.Digest(spec.Labels[identity.EngineLabel], mount.Source)
}

// IsShared reports whether a node's container, or its /var volume, was created with Attach.
func IsShared(labels container.Labels) bool { return labels[identity.StorageLabel] != "" }
