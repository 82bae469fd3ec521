package storage

import (
	"errors"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

// Finalizer holds a PersistentVolume until its directory is removed, even if it is deleted before its claim.
const Finalizer = "capdock.io/volume-directory"

// ValidateClaim returns an error if a directory cannot provide what the claim requests.
func ValidateClaim(claim *corev1.PersistentVolumeClaim) error {
	switch {
	case ptr.Deref(claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock:
		return errors.New("spec.volumeMode Block is not supported; use Filesystem")
	case claim.Spec.DataSource != nil || claim.Spec.DataSourceRef != nil:
		return errors.New("spec.dataSource is not supported; remove it and copy the data with a pod")
	case claim.Spec.Selector != nil:
		return errors.New("spec.selector matches no PersistentVolume; create one, or remove the selector")
	}
	return nil
}

// GetVolumeName returns the name of the PersistentVolume that is provisioned for a claim.
func GetVolumeName(claim *corev1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

// GetClaimReference returns a reference to a claim.
func GetClaimReference(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}

// NewVolume returns the PersistentVolume for a claim.
func NewVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, affinity *corev1.VolumeNodeAffinity) *corev1.PersistentVolume {
	name := GetVolumeName(claim)
	directory := fmt.Sprintf("%.240s", name+"_"+claim.Namespace+"_"+claim.Name)
	return &corev1.PersistentVolume{
		Name: name, Annotations: map[string]string{storagehelpers.AnnDynamicallyProvisioned: Provisioner}, Finalizers: []string{Finalizer},
		Spec: corev1.PersistentVolumeSpec{
			// With this type, a pod fails to start if the data is missing, instead of getting an empty directory.
			HostPath:                      &corev1.HostPathVolumeSource{Path: path.Join(Directory, directory), Type: new(corev1.HostPathDirectory)},
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: claim.Spec.Resources.Requests[corev1.ResourceStorage]},
			AccessModes:                   claim.Spec.AccessModes,
			ClaimRef:                      GetClaimReference(claim),
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			NodeAffinity:                  affinity,
		},
	}
}

// GetNodeAffinity returns the affinity that selects every Node with the same Directory as the given one.
func GetNodeAffinity(node *corev1.Node, containerLabels container.Labels) *corev1.VolumeNodeAffinity {
	key, value := corev1.LabelHostname, node.Labels[corev1.LabelHostname]
	if IsShared(containerLabels) {
		key, value = identity.StorageLabel, containerLabels[identity.StorageLabel]
	}
	requirement := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}},
	}}
}

// GetAffinityValue returns the value of the Node label key if that alone is the volume's node affinity, or "".
func GetAffinityValue(volume *corev1.PersistentVolume, key string) string {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	requirements := affinity.Required.NodeSelectorTerms[0].MatchExpressions
	if len(requirements) != 1 || requirements[0].Key != key || len(requirements[0].Values) != 1 {
		return ""
	}
	return requirements[0].Values[0]
}

// GetVolumePath returns the path of a volume that one of the two provisioners has created in Directory, or "".
func GetVolumePath(volume *corev1.PersistentVolume) string {
	var volumePath string
	if source := volume.Spec.HostPath; source != nil {
		volumePath = path.Clean(source.Path)
	} else if source := volume.Spec.Local; source != nil {
		volumePath = path.Clean(source.Path)
	}
	provisioner := volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]
	if path.Dir(volumePath) != Directory || !slices.Contains([]string{Provisioner, LocalPathProvisioner}, provisioner) {
		return ""
	}
	return volumePath
}
