package v1beta2

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ClusterFinalizer holds a DockerCluster until its load balancer is gone.
const ClusterFinalizer = "dockercluster.infrastructure.cluster.x-k8s.io"

// DockerClusterSpec is the desired state of a DockerCluster.
type DockerClusterSpec struct {
	ClusterSettings `json:",inline"`

	// failureDomains are names that Cluster API spreads machines over. Each
	// container and Node is labelled with its domain.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}

// ClusterSettings is the part of a DockerCluster's spec that every API version shares.
type ClusterSettings struct {
	// controlPlaneEndpoint is where clients reach the API server. It cannot be
	// changed once the load balancer has started.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// loadBalancer configures the haproxy container in front of the control
	// plane.
	// +optional
	LoadBalancer LoadBalancer `json:"loadBalancer,omitempty,omitzero"`

	// network says how nodes and pods are connected.
	// +optional
	Network Network `json:"network,omitempty,omitzero"`

	// publishedPorts lead from the host's 127.0.0.1 to a port of any node that
	// answers there, such as a NodePort. They outlast the machines.
	// +optional
	// +listType=map
	// +listMapKey=hostPort
	// +kubebuilder:validation:MaxItems=100
	PublishedPorts []PublishedPort `json:"publishedPorts,omitempty"`

	// serviceLoadBalancers gives each Service of type LoadBalancer a haproxy
	// container, with an address and ports on the host's 127.0.0.1.
	// +optional
	ServiceLoadBalancers bool `json:"serviceLoadBalancers,omitempty"`

	// untaintControlPlane removes kubeadm's NoSchedule taint from control plane
	// Nodes, so that a cluster with no workers can run pods. Turning it off
	// affects only Nodes that join later.
	// +optional
	UntaintControlPlane bool `json:"untaintControlPlane,omitempty"`

	// registries says how nodes pull images.
	// +optional
	// +nullable
	Registries Registries `json:"registries,omitempty,omitzero"`

	// outages take failure domains out until their entries are removed.
	// +optional
	// +listType=map
	// +listMapKey=failureDomain
	// +kubebuilder:validation:MaxItems=100
	Outages []Outage `json:"outages,omitempty"`

	// engines put failure domains' new machines on other Docker engines. They
	// need network.name to be an attachable overlay network that all can join.
	// +optional
	// +listType=map
	// +listMapKey=failureDomain
	// +kubebuilder:validation:MaxItems=100
	Engines []DomainEngine `json:"engines,omitempty"`
}

// PublishedPort is a TCP port of the host that leads to the nodes.
type PublishedPort struct {
	// hostPort is on the host's 127.0.0.1.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	HostPort int32 `json:"hostPort"`

	// nodePort is a Service's node port, or a pod's host port.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	NodePort int32 `json:"nodePort"`
}

// APIEndpoint is where clients reach the API server.
type APIEndpoint struct {
	// host defaults to the load balancer's address. Set it only if something
	// else, such as a DNS name or a virtual IP, leads to the control plane.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Host string `json:"host,omitempty"`

	// port is the port that the load balancer listens on. It defaults to the
	// Cluster's spec.clusterNetwork.apiServerPort, or to 6443.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// LoadBalancer configures the haproxy container in front of the control plane.
type LoadBalancer struct {
	// imageRepository is where the image named "haproxy" is, such as
	// "mirror.example/library". With neither this nor imageTag, a pinned
	// official image is used. With only imageTag, it defaults to "kindest".
	// +optional
	ImageRepository string `json:"imageRepository,omitempty"`

	// imageTag is the haproxy image's tag. With only imageRepository, it
	// defaults to "v20230606-42a2262b", the tag of kindest/haproxy.
	// +optional
	ImageTag string `json:"imageTag,omitempty"`

	// customHAProxyConfigTemplateRef names a ConfigMap in this namespace whose
	// key "value" is a Go template for haproxy.cfg. It is given
	// FrontendControlPlanePort, BackendControlPlanePort, AdditionalPorts, IPv6,
	// BackendServers (name to Address and Weight) and the function JoinHostPort.
	// +optional
	CustomHAProxyConfigTemplateRef *corev1.LocalObjectReference `json:"customHAProxyConfigTemplateRef,omitempty"`

	// hostPort is the port on the host's 127.0.0.1 that leads to the API server.
	// A free one is chosen by default. It cannot be changed once the load
	// balancer has started.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	HostPort int32 `json:"hostPort,omitempty"`

	// additionalPorts are TCP ports that the load balancer passes on to the same
	// port of the control-plane nodes, such as 9345 for RKE2.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=65535
	AdditionalPorts []int32 `json:"additionalPorts,omitempty"`
}

// Network says how nodes and pods are connected.
type Network struct {
	// name is the Docker network that the containers join, on pinned addresses.
	// It defaults to the management cluster's network or, if Docker cannot pin
	// addresses there, to "capdock", which is made and removed as needed, as is
	// "capdock-ipv6" for a Cluster with an IPv6 range. It cannot be changed once
	// the load balancer has started.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// pods is BuiltIn for a routed pod network that needs no CNI to be
	// installed, or None, the default, to install your own. BuiltIn needs the
	// Cluster's spec.clusterNetwork.pods. It cannot be changed.
	// +optional
	Pods PodNetwork `json:"pods,omitempty"`
}

// PodNetwork says who provides pod networking.
//
// +kubebuilder:validation:Enum=BuiltIn;None
type PodNetwork string

// The values of PodNetwork.
const (
	PodNetworkBuiltIn PodNetwork = "BuiltIn"
	PodNetworkNone    PodNetwork = "None"
)

// DockerClusterStatus is the observed state of a DockerCluster.
type DockerClusterStatus struct {
	ProvisioningStatus `json:",inline"`

	// failureDomains repeats spec.failureDomains for Cluster API to read.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}

// DockerCluster is a cluster's place on a Docker network and its haproxy load balancer.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockerclusters,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1";"cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Host Port",type=integer,JSONPath=`.spec.loadBalancer.hostPort`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type DockerCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec DockerClusterSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status DockerClusterStatus `json:"status,omitempty,omitzero"`
}

// DockerClusterList is a list of DockerClusters.
//
// +kubebuilder:object:root=true
type DockerClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerCluster `json:"items"`
}

// MaxNodes is the most that a cluster may ask for. The default pod range has room for a few more.
const MaxNodes = 250

// IsPlaced reports whether the load balancer's network, address and port have been recorded.
func (c *DockerCluster) IsPlaced() bool { return c.Annotations[LoadBalancerAddressAnnotation] != "" }

// LoadBalancerAddress is valid once IsPlaced.
func (c *DockerCluster) LoadBalancerAddress() netip.Addr {
	address, _ := netip.ParseAddr(c.Annotations[LoadBalancerAddressAnnotation])
	return address
}

// GetConditions returns the conditions.
func (c *DockerCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *DockerCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// GetV1Beta1Conditions returns the conditions in the old form.
func (c *DockerCluster) GetV1Beta1Conditions() clusterv1.Conditions {
	return c.Status.V1Beta1Conditions()
}

// SetV1Beta1Conditions replaces the conditions in the old form.
func (c *DockerCluster) SetV1Beta1Conditions(conditions clusterv1.Conditions) {
	c.Status.SetV1Beta1Conditions(conditions)
}
