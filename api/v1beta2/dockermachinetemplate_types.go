package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// DockerMachineTemplateSpec holds the template.
type DockerMachineTemplateSpec struct {
	// template is what each DockerMachine is made from.
	Template DockerMachineTemplateResource `json:"template"`
}

// Server-side apply turns an object into null when it removes the last field, as it does when a
// class's patch is switched off. So each part of a template that may be left empty is nullable.

// DockerMachineTemplateResource is what each DockerMachine is made from.
type DockerMachineTemplateResource struct {
	// metadata holds labels and annotations for each DockerMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is each DockerMachine's spec. It cannot be changed: make a new
	// template instead.
	// +optional
	// +nullable
	Spec DockerMachineSpec `json:"spec"`
}

// DockerMachineTemplateStatus describes a node before one exists, so that an autoscaler
// can scale from zero.
type DockerMachineTemplateStatus struct {
	// capacity is the CPU and memory that a node can allocate: its resources,
	// or those of the engine's host.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo is a node's platform.
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitempty,omitzero"`
}

// NodeInfo is a node's platform.
type NodeInfo struct {
	// architecture is as in the label kubernetes.io/arch, such as amd64.
	// +optional
	Architecture string `json:"architecture,omitempty"`

	// operatingSystem is as in the label kubernetes.io/os.
	// +optional
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// DockerMachineTemplate is what control planes and MachineDeployments make DockerMachines from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1";"cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.template.spec.customImage`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DockerMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec DockerMachineTemplateSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status DockerMachineTemplateStatus `json:"status,omitempty,omitzero"`
}

// DockerMachineTemplateList is a list of DockerMachineTemplates.
//
// +kubebuilder:object:root=true
type DockerMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachineTemplate `json:"items"`
}
