package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capdock/capdock/api/v1beta2"
)

// DockerMachinePoolStatus is the observed state of a DockerMachinePool.
type DockerMachinePoolStatus struct {
	ProvisioningStatus `json:",inline"`
	v1beta2.PoolStatus `json:",inline"`
}

// DockerMachinePool keeps a DockerMachine for each replica of a MachinePool.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinepools,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
type DockerMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec v1beta2.DockerMachinePoolSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status DockerMachinePoolStatus `json:"status,omitempty,omitzero"`
}

// DockerMachinePoolList is a list of DockerMachinePools.
//
// +kubebuilder:object:root=true
type DockerMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachinePool `json:"items"`
}

// DockerMachinePoolTemplate is what a ClusterClass makes DockerMachinePools from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinepooltemplates,scope=Namespaced,categories=cluster-api
type DockerMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec v1beta2.DockerMachinePoolTemplateSpec `json:"spec"`
}

// DockerMachinePoolTemplateList is a list of DockerMachinePoolTemplates.
//
// +kubebuilder:object:root=true
type DockerMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DockerMachinePoolTemplate `json:"items"`
}
