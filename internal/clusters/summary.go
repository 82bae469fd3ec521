package clusters

import (
	"cmp"
	"fmt"
	"net"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/hints"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

// State says whether something is as it should be and, if not, why.
type State struct {
	Ready bool `json:"ready"`
	// Failed is true if waiting will not help.
	Failed bool `json:"failed,omitempty"`
	// ActionRequired is true if everything is provisioned, and Ready needs something that the user must install or change.
	ActionRequired bool   `json:"actionRequired,omitempty"`
	Reason         string `json:"reason,omitempty"`
	Message        string `json:"message,omitempty"`
}

// IsSettled reports whether there is nothing left to wait for.
func (s State) IsSettled() bool { return s.Ready || s.ActionRequired }

// Cluster is what a user needs to know of a cluster.
type Cluster struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	State
	Version  string `json:"version,omitempty"`
	HostPort int32  `json:"hostPort,omitempty"`
	// NeedsCNI is true if nothing that we know of gives it a pod network.
	NeedsCNI bool `json:"needsCNI,omitempty"`
	// Registry is the local one's name, if it has one.
	Registry string `json:"registry,omitempty"`
	// Outages are the failure domains that are out.
	Outages        []infrav1.Outage `json:"outages,omitempty"`
	FailureDomains []string         `json:"failureDomains,omitempty"`
	Machines       []Machine        `json:"machines"`

	// Images are those that the engine needs for it.
	Images        []string `json:"-"`
	ServiceDomain string   `json:"-"`
	// Selectors match all that it has in Docker.
	Selectors []container.Labels `json:"-"`
	// engines are the other ones that it has machines on.
	engines []infrav1.Engine
	// configuredEngines are those in the DockerCluster's spec, and endpoint is its HOST:PORT.
	configuredEngines []infrav1.Engine
	endpoint          string
	// id is zero for an externally managed cluster.
	id identity.Cluster

	// These are for CheckReady. A problem is the message of a condition that is not true.
	usesKubeadm, isInitialized, untaintControlPlane, hasUnreachableVolume bool
	// leaderComponents are those of the control plane that elect a leader in the default way.
	leaderComponents                                []string
	pendingAddon, podNetworkProblem, storageProblem string
}

// Machine is what a user needs to know of a machine.
type Machine struct {
	Name string `json:"name"`
	Role string `json:"role"`
	State
	Version       string `json:"version,omitempty"`
	Container     string `json:"container,omitempty"`
	Address       string `json:"address,omitempty"`
	FailureDomain string `json:"failureDomain,omitempty"`
	// BootstrapSecret names the Secret with its bootstrap data.
	BootstrapSecret string `json:"-"`
	Node            string `json:"-"`
	// Changing is true while it is being bootstrapped, updated or deleted, and nothing holds that up.
	Changing bool `json:"-"`
	// Runs is true if the provider has nothing left to do for it, whatever its Node says.
	Runs bool `json:"-"`
	// Reconciled is false once the provider has paused its DockerMachine.
	Reconciled bool `json:"-"`
}

// Key names the cluster.
func (c Cluster) Key() client.ObjectKey {
	return client.ObjectKey{Namespace: c.Namespace, Name: c.Name}
}

func (c Cluster) getHints() hints.Cluster { return hints.Cluster{Namespace: c.Namespace, Name: c.Name} }

// FormatCommand returns a quoted capdock command for the cluster, for a message.
func (c Cluster) FormatCommand(subcommand string, arguments ...string) string {
	return c.getHints().FormatCommand(subcommand, arguments...)
}

// group is a control plane, a deployment or a pool.
type group struct {
	object   client.Object
	observed int64
	// replicas and upToDate are from status.
	desired, replicas, upToDate *int32
}

// family is the objects of one cluster.
type family struct {
	cluster       *clusterv1.Cluster
	dockerCluster *infrav1.DockerCluster
	groups        []group
	machines      []*clusterv1.Machine
	dockerPools   []*infrav1.DockerMachinePool
	controlPlane  *controlplanev1.KubeadmControlPlane
	addons        *addonsv1.ClusterResourceSetBinding
}

func byKey[T any, P interface {
	*T
	client.Object
}](items []T) map[client.ObjectKey]P {
	index := make(map[client.ObjectKey]P, len(items))
	for i := range items {
		index[client.ObjectKeyFromObject(P(&items[i]))] = &items[i]
	}
	return index
}

func sibling(object client.Object, name string) client.ObjectKey {
	return client.ObjectKey{Namespace: object.GetNamespace(), Name: name}
}

func (o *objects) summarize() []Cluster {
	dockerClusters, controlPlanes, addons := byKey(o.dockerClusters.Items), byKey(o.controlPlanes.Items), byKey(o.addons.Items)
	families := map[client.ObjectKey]*family{}
	for key, cluster := range byKey(o.clusters.Items) {
		f := &family{cluster: cluster, dockerCluster: dockerClusters[sibling(cluster, cluster.Spec.InfrastructureRef.Name)], addons: addons[key]}
		if c := controlPlanes[sibling(cluster, cluster.Spec.ControlPlaneRef.Name)]; c != nil {
			f.controlPlane = c
			f.groups = []group{{c, c.Status.ObservedGeneration, c.Spec.Replicas, c.Status.Replicas, c.Status.UpToDateReplicas}}
		}
		families[key] = f
	}
	outdated := o.inOldSets()
	for i := range o.deployments.Items {
		d := &o.deployments.Items[i]
		if f := families[sibling(d, d.Spec.ClusterName)]; f != nil {
			// A deployment counts what its Machines say of themselves, which is late, so its old sets are counted too.
			upToDate := min(ptr.Deref(d.Status.UpToDateReplicas, 0), max(0, ptr.Deref(d.Status.Replicas, 0)-outdated[d.UID]))
			if d.Spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType {
				// Its machines are as they should be until the user deletes them.
				upToDate = ptr.Deref(d.Status.Replicas, 0)
			}
			f.groups = append(f.groups, group{d, d.Status.ObservedGeneration, d.Spec.Replicas, d.Status.Replicas, &upToDate})
		}
	}
	pools, dockerPools := byKey(o.pools.Items), byKey(o.dockerPools.Items)
	for i := range o.pools.Items {
		p := &o.pools.Items[i]
		if f := families[sibling(p, p.Spec.ClusterName)]; f != nil {
			f.groups = append(f.groups, group{p, p.Status.ObservedGeneration, p.Spec.Replicas, p.Status.Replicas, p.Status.UpToDateReplicas})
			if dockerPool := dockerPools[sibling(p, p.Spec.Template.Spec.InfrastructureRef.Name)]; dockerPool != nil {
				f.dockerPools = append(f.dockerPools, dockerPool)
			}
		}
	}
	for i := range o.machines.Items {
		m := &o.machines.Items[i]
		if owner := metav1.GetControllerOf(m); owner != nil && owner.Kind == "MachinePool" && pools[sibling(m, owner.Name)] != nil {
			m.Spec.Bootstrap = pools[sibling(m, owner.Name)].Spec.Template.Spec.Bootstrap
		}
		if f := families[sibling(m, m.Spec.ClusterName)]; f != nil {
			f.machines = append(f.machines, m)
		}
	}

	dockerMachines := byKey(o.dockerMachines.Items)
	summaries := make([]Cluster, 0, len(families))
	for i := range o.clusters.Items {
		summaries = append(summaries, families[client.ObjectKeyFromObject(&o.clusters.Items[i])].summarize(dockerMachines))
	}
	return summaries
}

// inOldSets counts, by deployment, the machines that an earlier template made.
func (o *objects) inOldSets() map[types.UID]int32 {
	deployments, counts := byKey(o.deployments.Items), map[types.UID]int32{}
	for _, set := range o.sets.Items {
		if owner := metav1.GetControllerOf(&set); owner != nil {
			if d := deployments[sibling(&set, owner.Name)]; d != nil && d.Annotations[clusterv1.RevisionAnnotation] != set.Annotations[clusterv1.RevisionAnnotation] {
				counts[d.UID] += ptr.Deref(set.Status.Replicas, 0)
			}
		}
	}
	return counts
}

func (f *family) summarize(dockerMachines map[client.ObjectKey]*infrav1.DockerMachine) Cluster {
	c := Cluster{
		Name: f.cluster.Name, Namespace: f.cluster.Namespace, Version: f.cluster.Spec.Topology.Version, Machines: []Machine{},
		ServiceDomain: cmp.Or(f.cluster.Spec.ClusterNetwork.ServiceDomain, "cluster.local"),
	}
	owned := map[string]bool{}
	if d := f.dockerCluster; d != nil {
		c.HostPort, c.NeedsCNI = d.Spec.LoadBalancer.HostPort, d.Spec.Network.Pods != infrav1.PodNetworkBuiltIn && f.addons == nil
		c.Images = []string{loadbalancer.Image(d.Spec.LoadBalancer.ImageRepository, d.Spec.LoadBalancer.ImageTag)}
		if local := d.Spec.Registries.Local; local.HostPort != 0 {
			c.Registry, c.Images = fmt.Sprint("localhost:", local.HostPort), append(c.Images, cmp.Or(local.Image, infrav1.DefaultRegistryImage))
		}
		c.id = identity.Cluster{ID: d.Annotations[infrav1.ClusterIDAnnotation], Namespace: d.Namespace, DockerCluster: d.Name}
		c.endpoint = net.JoinHostPort(d.Spec.ControlPlaneEndpoint.Host, fmt.Sprint(d.Spec.ControlPlaneEndpoint.Port))
		for _, entry := range d.Spec.Engines {
			c.configuredEngines = append(c.configuredEngines, entry.Engine)
		}
		c.Outages = d.Spec.Outages
		for _, domain := range d.Spec.FailureDomains {
			c.FailureDomains = append(c.FailureDomains, domain.Name)
		}
		owned[d.Annotations[infrav1.ClusterIDAnnotation]] = true
	}
	for _, machine := range f.machines {
		summary := Machine{Name: machine.Name, Role: identity.Worker, Version: machine.Spec.Version, BootstrapSecret: ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "")}
		if util.IsControlPlaneMachine(machine) {
			summary.Role, c.Version = identity.ControlPlane, cmp.Or(c.Version, machine.Spec.Version)
		}
		dockerMachine := dockerMachines[sibling(machine, machine.Spec.InfrastructureRef.Name)]
		if dockerMachine != nil {
			if addresses := dockerMachine.Status.Addresses; len(addresses) > 1 {
				summary.Container, summary.Address = addresses[0].Address, addresses[1].Address
			}
			summary.FailureDomain = cmp.Or(dockerMachine.Annotations[infrav1.FailureDomainAnnotation], machine.Spec.FailureDomain)
			if engine := infrav1.RecordedEngine(dockerMachine); engine.Host != "" {
				if !slices.Contains(c.engines, engine) {
					c.engines = append(c.engines, engine)
				}
			} else if summary.Container == "" || updating(machine) {
				c.Images = append(c.Images, cmp.Or(dockerMachine.Spec.CustomImage, node.Image(machine.Spec.Version)))
			}
			if !conditions.IsTrue(dockerMachine, infrav1.PreLoadedImagesReadyCondition) {
				c.Images = append(c.Images, dockerMachine.Spec.PreLoadImages...)
			}
			summary.Reconciled = !conditions.IsTrue(dockerMachine, clusterv1.PausedCondition)
			owned[dockerMachine.Annotations[infrav1.ClusterIDAnnotation]] = true
		}
		summary.State = machineState(machine, dockerMachine, f.dockerCluster != nil && f.dockerCluster.Spec.Network.Pods != infrav1.PodNetworkBuiltIn)
		if f.isBehind(machine, dockerMachine) {
			summary.State = waiting("Reconciling", "Waiting for the DockerCluster's edit to be applied")
		} else if dockerMachine != nil {
			summary.Runs = providerState(dockerMachine).Ready
		}
		summary.Node = machine.Status.NodeRef.Name
		summary.Changing = !machine.DeletionTimestamp.IsZero() || (dockerMachine != nil && !infrav1.HasFault(dockerMachine) &&
			(updating(machine) || (summary.BootstrapSecret != "" && dockerMachine.Spec.ProviderID == "")))
		if infrav1.IsStopped(f.cluster) {
			summary.State = State{Reason: Stopped}
		}
		c.Machines = append(c.Machines, summary)
	}
	slices.SortStableFunc(c.Machines, func(a, b Machine) int { return cmp.Compare(a.Role, b.Role) })

	// An empty id would match every cluster's.
	delete(owned, "")
	for id := range owned {
		c.Selectors = append(c.Selectors, identity.Cluster{ID: id, Namespace: c.Namespace, DockerCluster: f.cluster.Spec.InfrastructureRef.Name}.Selector(""))
	}
	c.State = f.state(c.Machines)
	f.addReadinessInputs(&c)
	return c
}
