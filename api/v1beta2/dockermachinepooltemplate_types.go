package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// DockerMachinePoolTemplateSpec holds the template.
type DockerMachinePoolTemplateSpec struct {
	// template is what each DockerMachinePool is made from.
	Template DockerMachinePoolTemplateResource `json:"template"`
}

// DockerMachinePoolTemplateResource is what each DockerMachinePool is made from.
type DockerMachinePoolTemplateResource struct {
	// metadata holds labels and annotations for each DockerMachinePool.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is each DockerMachinePool's spec. A change reaches the pools of every
	// class that uses this template.
	// +optional
	// +nullable
	Spec DockerMachinePoolSpec `json:"spec"`
}

// DockerMachinePoolTemplate is what a ClusterClass makes DockerMachinePools from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinepooltemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1";"cluster.x-k8s.io/v1beta2=v1beta2"
type DockerMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec DockerMachinePoolTemplateSpec `json:"spec"`
}

// DockerMachinePoolTemplateList is a list of DockerMachinePoolTemplates.
//
// +kubebuilder:object:root=true
type DockerMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachinePoolTemplate `json:"items"`
}
