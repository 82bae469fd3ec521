package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// PoolFinalizer holds a DockerMachinePool until its members are gone.
const PoolFinalizer = "dockermachinepool.infrastructure.cluster.x-k8s.io"

// DockerMachinePoolSpec is the desired state of a DockerMachinePool.
type DockerMachinePoolSpec struct {
	// template is what each member is made from. After a change, the members are
	// replaced one at a time.
	// +optional
	// +nullable
	Template NodeSettings `json:"template"`

	// providerID is set by the controller, to docker:////<cluster>-dmp-<pool>.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	ProviderID string `json:"providerID,omitempty"`

	// providerIDList is set by the controller, to the ids of the members that
	// have bootstrapped.
	// +optional
	// +listType=atomic
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// DockerMachinePoolStatus is the observed state of a DockerMachinePool.
type DockerMachinePoolStatus struct {
	ProvisioningStatus `json:",inline"`
	PoolStatus         `json:",inline"`

	// ready repeats initialization.provisioned, where Cluster API reads it.
	// +optional
	Ready bool `json:"ready"`
}

// PoolStatus is the part of a DockerMachinePool's status that every API version shares.
type PoolStatus struct {
	// replicas is the number of members that have bootstrapped.
	// +optional
	Replicas int32 `json:"replicas"`

	// observedGeneration is the generation that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// infrastructureMachineKind tells Cluster API to make a Machine for each
	// member.
	// +optional
	InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`

	// bootstrapConfig is the name and a digest of the KubeadmConfig, as it was
	// last seen.
	// +optional
	BootstrapConfig string `json:"bootstrapConfig,omitempty"`

	// instances are the members.
	// +optional
	// +listType=atomic
	Instances []PoolInstance `json:"instances,omitempty"`
}

// PoolInstance is one member of a pool.
type PoolInstance struct {
	// instanceName is the name of its DockerMachine and of its Machine.
	// +optional
	InstanceName string `json:"instanceName,omitempty"`

	// providerID is its Node's.
	// +optional
	ProviderID string `json:"providerID,omitempty"`

	// version is its kubelet's.
	// +optional
	Version string `json:"version,omitempty"`

	// addresses are its host name and its pinned address.
	// +optional
	// +listType=atomic
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// ready is true while its Machine is Ready.
	// +optional
	Ready bool `json:"ready"`

	// bootstrapped is true once its bootstrap has succeeded.
	// +optional
	Bootstrapped bool `json:"bootstrapped,omitempty"`
}

// DockerMachinePool keeps a DockerMachine for each replica of a MachinePool.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockermachinepools,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1";"cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type DockerMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	// +nullable
	Spec DockerMachinePoolSpec `json:"spec"`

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

// GetConditions returns the conditions.
func (p *DockerMachinePool) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions replaces the conditions.
func (p *DockerMachinePool) SetConditions(conditions []metav1.Condition) {
	p.Status.Conditions = conditions
}

// GetV1Beta1Conditions returns the conditions in the old form.
func (p *DockerMachinePool) GetV1Beta1Conditions() clusterv1.Conditions {
	return p.Status.V1Beta1Conditions()
}

// SetV1Beta1Conditions replaces the conditions in the old form.
func (p *DockerMachinePool) SetV1Beta1Conditions(conditions clusterv1.Conditions) {
	p.Status.SetV1Beta1Conditions(conditions)
}
