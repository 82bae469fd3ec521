package v1beta2

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Condition types, besides Cluster API's Ready and Paused.
const (
	// LoadBalancerAvailableCondition is true while haproxy runs with the current configuration.
	LoadBalancerAvailableCondition = "LoadBalancerAvailable"
	// PodNetworkReadyCondition is true when every node has the built-in network's routes.
	PodNetworkReadyCondition = "PodNetworkReady"

	// StorageReadyCondition is true while the provider serves the cluster's PersistentVolumeClaims.
	StorageReadyCondition = "StorageReady"
	// ContainerProvisionedCondition is true while the node's container runs.
	ContainerProvisionedCondition = "ContainerProvisioned"
	// CGroupsReadyCondition is true once systemd and containerd have started in the node.
	CGroupsReadyCondition = "CGroupsReady"
	// PreLoadedImagesReadyCondition is true when the node has all of spec.preLoadImages and the images of "capdock load".
	PreLoadedImagesReadyCondition = "PreLoadedImagesReady"
	// BootstrapCompletedCondition is true once every bootstrap step has succeeded.
	BootstrapCompletedCondition = "BootstrapCompleted"
	// BootstrapDataAppliedCondition is false when part of the bootstrap data means nothing
	// in a container and was left out. It does not affect Ready.
	BootstrapDataAppliedCondition = "BootstrapDataApplied"
)

// Reasons of a false condition.
const (
	// ComponentCrashingReason is set while containerd, the kubelet or a control plane component keeps failing.
	ComponentCrashingReason = "ComponentCrashing"
	// MountConflictReason is set on a machine that would share a directory of node state with another.
	MountConflictReason = "MountConflict"
	// PodCIDRExhaustedReason is set on a machine for which the Cluster's pod CIDR has no room.
	PodCIDRExhaustedReason = "PodCIDRExhausted"
	// RangesOverlapReason is set if a CIDR of the Cluster overlaps the subnet of the Docker network.
	RangesOverlapReason = "RangesOverlap"
	// VolumeUnreachableReason is set if no node can run the pod of a bound PersistentVolume.
	VolumeUnreachableReason = "VolumeUnreachable"
	// RetryingReason is set after an error that may not recur.
	RetryingReason = "Retrying"
)

// ProvisioningStatus is the status that clusters, machines and pools share.
type ProvisioningStatus struct {
	// conditions say what is happening. Ready repeats the first thing that is
	// missing or wrong.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that provisioning has finished.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// deprecated holds what only v1beta1 clients read.
	// +optional
	Deprecated *DeprecatedStatus `json:"deprecated,omitempty"`
}

// V1Beta1Conditions returns the conditions in the old form.
func (s *ProvisioningStatus) V1Beta1Conditions() clusterv1.Conditions {
	if s.Deprecated == nil || s.Deprecated.V1Beta1 == nil {
		return nil
	}
	return s.Deprecated.V1Beta1.Conditions
}

// SetV1Beta1Conditions replaces the conditions in the old form.
func (s *ProvisioningStatus) SetV1Beta1Conditions(conditions clusterv1.Conditions) {
	s.Deprecated = nil
	if len(conditions) > 0 {
		s.Deprecated = &DeprecatedStatus{V1Beta1: &V1Beta1Status{Conditions: conditions}}
	}
}

// HasFault tells an object that is not Ready because something is wrong from one with work in
// progress. Only the old form of a condition says which.
func HasFault(object interface{ GetV1Beta1Conditions() clusterv1.Conditions }) bool {
	return slices.ContainsFunc(object.GetV1Beta1Conditions(), func(c clusterv1.Condition) bool {
		return c.Type == clusterv1.ReadyCondition && c.Severity == clusterv1.ConditionSeverityWarning
	})
}

// Initialization tells Cluster API that provisioning has finished.
type Initialization struct {
	// provisioned becomes true when provisioning finishes, and stays true. For
	// present health, see Ready.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`
}

// DeprecatedStatus holds what only older clients read.
type DeprecatedStatus struct {
	// v1beta1 holds what only v1beta1 clients read.
	// +optional
	V1Beta1 *V1Beta1Status `json:"v1beta1,omitempty"`
}

// V1Beta1Status holds what only v1beta1 clients read.
type V1Beta1Status struct {
	// conditions repeats status.conditions in the old form.
	// +optional
	Conditions clusterv1.Conditions `json:"conditions,omitempty"`
}
