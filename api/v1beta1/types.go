package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capdock/capdock/api/v1beta2"
)

// ProvisioningStatus is the status that clusters, machines and pools share.
type ProvisioningStatus struct {
	// ready becomes true when provisioning finishes, and stays true.
	// +optional
	Ready bool `json:"ready"`

	// conditions say what is happening.
	// +optional
	Conditions clusterv1.Conditions `json:"conditions,omitempty"`

	// v1beta2 holds the status in the newer form.
	// +optional
	V1Beta2 V1Beta2Status `json:"v1beta2,omitempty,omitzero"`
}

// V1Beta2Status holds the status in the newer form.
type V1Beta2Status struct {
	// conditions say what is happening.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FailureDomain is a name that Cluster API spreads machines over.
type FailureDomain struct {
	// controlPlane says whether control-plane machines may be placed here.
	// +optional
	ControlPlane *bool `json:"controlPlane,omitempty"`

	// attributes are free-form notes on the domain.
	// +optional
	Attributes map[string]string `json:"attributes,omitempty"`
}

// DockerClusterSpec is the desired state of a DockerCluster.
type DockerClusterSpec struct {
	v1beta2.ClusterSettings `json:",inline"`

	// failureDomains are names that Cluster API spreads machines over.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	FailureDomains map[string]FailureDomain `json:"failureDomains,omitempty"`
}

// DockerClusterStatus is the observed state of a DockerCluster.
type DockerClusterStatus struct {
	ProvisioningStatus `json:",inline"`

	// failureDomains repeats spec.failureDomains for Cluster API to read.
	// +optional
	FailureDomains map[string]FailureDomain `json:"failureDomains,omitempty"`
}

// DockerCluster is a cluster's place on a Docker network and its haproxy load balancer.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockerclusters,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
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

// DockerClusterTemplateSpec holds the template.
type DockerClusterTemplateSpec struct {
	// template is what each DockerCluster is made from.
	Template DockerClusterTemplateResource `json:"template"`
}

// DockerClusterTemplateResource is what each DockerCluster is made from.
type DockerClusterTemplateResource struct {
	// metadata holds labels and annotations for each DockerCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is each DockerCluster's spec. It cannot be changed: make a new
	// template instead.
	// +optional
	Spec DockerClusterSpec `json:"spec"`
}

// DockerClusterTemplate is what a ClusterClass makes DockerClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockerclustertemplates,scope=Namespaced,categories=cluster-api
type DockerClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec DockerClusterTemplateSpec `json:"spec"`
}

// DockerClusterTemplateList is a list of DockerClusterTemplates.
//
// +kubebuilder:object:root=true
type DockerClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerClusterTemplate `json:"items"`
}

// DockerMachineStatus is the observed state of a DockerMachine.
type DockerMachineStatus struct {
	ProvisioningStatus `json:",inline"`
	v1beta2.NodeStatus `json:",inline"`
}

// DockerMachine is a Kubernetes node that runs as a kindest/node container.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachines,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DockerMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec v1beta2.DockerMachineSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status DockerMachineStatus `json:"status,omitempty,omitzero"`
}

// DockerMachineList is a list of DockerMachines.
//
// +kubebuilder:object:root=true
type DockerMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachine `json:"items"`
}

// DockerMachineTemplate is what control planes and MachineDeployments make DockerMachines from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
type DockerMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec v1beta2.DockerMachineTemplateSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status v1beta2.DockerMachineTemplateStatus `json:"status,omitempty,omitzero"`
}

// DockerMachineTemplateList is a list of DockerMachineTemplates.
//
// +kubebuilder:object:root=true
type DockerMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachineTemplate `json:"items"`
}
