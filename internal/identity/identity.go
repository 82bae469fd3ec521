// Package identity names and labels what a cluster has in Docker, so that it can be found
// again and nothing else is ever taken for it.
package identity

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster/constants"

	"github.com/capdock/capdock/pkg/container"
)

// Our labels.
const (
	ClusterIDLabel = "capdock.io/cluster-id"
	NamespaceLabel = "capdock.io/namespace"
	// ClusterLabel is the Cluster's name.
	ClusterLabel = "capdock.io/cluster"
	// MachineLabel is the DockerMachine's name, on a node.
	MachineLabel = "capdock.io/docker-machine"
	// DockerClusterLabel is the DockerCluster's name.
	DockerClusterLabel = "capdock.io/docker-cluster"
	// PurposeLabel says what a Helper is for.
	PurposeLabel = "capdock.io/purpose"
	// StorageLabel identifies the directory that holds a node's persistent volumes. Nodes with the same value
	// share them. It is set on the container and on the Node. Nodes of format version 1 do not have it.
	StorageLabel = "capdock.io/storage"
	// EngineLabel is on a node that is managed from another machine, and has its engine's address as known there.
	EngineLabel = "capdock.io/engine"
)

// The labels of kind and CAPD, which other tools read. We never find our containers by them alone.
const (
	KindClusterLabel   = "io.x-k8s.kind.cluster"
	RoleLabel          = "io.x-k8s.kind.role"
	FailureDomainLabel = "io.x-k8s.cluster.failureDomain"
	// PoolLabel is the DockerMachinePool's name, on its DockerMachines too.
	PoolLabel = "docker.cluster.x-k8s.io/machine-pool"
)

// The values of RoleLabel.
const (
	ControlPlane = constants.ControlPlaneNodeRoleValue
	Worker       = constants.WorkerNodeRoleValue
	LoadBalancer = constants.ExternalLoadBalancerNodeRoleValue
	// Helper is that of a local registry, and of a haproxy for a Service or for published ports.
	Helper = "helper"
	// Storage is that of the Docker volumes that belong to the cluster rather than to one container.
	Storage = "storage"
)

// Cluster tells one cluster from all others. The id does that alone, unless a manifest was
// exported with it and applied under another name or namespace.
type Cluster struct {
	ID            string
	Namespace     string
	DockerCluster string
}

// NewID returns a random cluster id.
func NewID() string { return strings.ToLower(rand.Text()) }

// Selector matches the cluster's containers of one role, or of any if role is empty.
func (c Cluster) Selector(role string) container.Labels {
	return container.Labels{ClusterIDLabel: c.ID, NamespaceLabel: c.Namespace, DockerClusterLabel: c.DockerCluster, RoleLabel: role}
}

// Labels returns the labels for a container in the cluster.
func (c Cluster) Labels(role, clusterName, dockerName string) container.Labels {
	labels := c.Selector(role)
	labels[ClusterLabel], labels[KindClusterLabel] = clusterName, dockerName
	return labels
}

// OwnSelectors match what belongs to the DockerCluster itself, rather than to one of its machines.
func (c Cluster) OwnSelectors() []container.Labels {
	return []container.Labels{c.Selector(Helper), c.Selector(LoadBalancer)}
}

// GetVolumeMount returns a mount of the cluster's Docker volume for one purpose. Each engine creates it on first use.
func (c Cluster) GetVolumeMount(clusterName, purpose, target string) container.Mount {
	labels := c.Selector(Storage)
	labels[ClusterLabel], labels[PurposeLabel] = clusterName, purpose
	return container.Mount{Source: c.Distinct(clusterName + "-" + purpose), Target: target, VolumeLabels: labels}
}

// MachineSelector matches one DockerMachine's container and volume.
func (c Cluster) MachineSelector(dockerMachine string) container.Labels {
	return container.Labels{ClusterIDLabel: c.ID, NamespaceLabel: c.Namespace, MachineLabel: dockerMachine}
}

// Distinct returns the name to use when another cluster has the plain one.
func (c Cluster) Distinct(name string) string {
	return shorten(name + "-" + digest(c.ID+"/"+c.Namespace+"/"+c.DockerCluster))
}

// NodeName returns a machine's container, host and Node name.
func NodeName(cluster, machine string) string {
	if !strings.HasPrefix(machine, cluster) {
		machine = cluster + "-" + machine
	}
	return shorten(machine)
}

// LoadBalancerName returns the name of a cluster's haproxy container.
func LoadBalancerName(dockerName string) string { return shorten(dockerName + "-lb") }

// shorten fits a name into a host name and a label value, keeping different names different.
func shorten(name string) string {
	const maxLength = 63
	if len(name) <= maxLength {
		return name
	}
	suffix := "-" + digest(name)
	return strings.TrimRight(name[:maxLength-len(suffix)], "-.") + suffix
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
