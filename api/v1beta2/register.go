// Package v1beta2 is the stored version of the provider's API.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta2"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&DockerCluster{}, &DockerClusterList{}, &DockerClusterTemplate{}, &DockerClusterTemplateList{},
		&DockerMachine{}, &DockerMachineList{}, &DockerMachineTemplate{}, &DockerMachineTemplateList{},
		&DockerMachinePool{}, &DockerMachinePoolList{}, &DockerMachinePoolTemplate{}, &DockerMachinePoolTemplateList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
