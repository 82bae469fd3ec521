package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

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
	// +nullable
	Spec DockerClusterSpec `json:"spec"`
}

// DockerClusterTemplate is what a ClusterClass makes DockerClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=dockerclustertemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1";"cluster.x-k8s.io/v1beta2=v1beta2"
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
