package controllers_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

func (w *world) listSharedVolumes() ([]container.Volume, error) {
	return w.engine.Volumes(w.ctx, container.Labels{identity.RoleLabel: identity.Storage})
}

func TestSharedVolumeIsRemovedOnlyWithTheCluster(t *testing.T) {
	for _, clusterFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("clusterFirst=", clusterFirst), func(t *testing.T) {
			w := newWorld(t)
			c := w.addCluster("dev")
			m := w.addMachine(c, "dev-0")
			w.awaitReady(m.docker)
			order := []client.Object{m.docker, c.docker}
			if clusterFirst {
				slices.Reverse(order)
			}
			for _, object := range order {
				w.Expect(w.listSharedVolumes()).To(HaveLen(1))
				w.delete(object)
				w.awaitGone(object)
			}
			w.Expect(w.listSharedVolumes()).To(BeEmpty())
		})
	}
}

func TestVolumesOfFormat1AreMovedBeforeTheNodeIsRemoved(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	m := w.addMachine(c, "dev-0")
	w.awaitReady(m.docker)
	// This is the /var of a node of format version 1 whose container was removed by hand.
	current, _ := w.container("dev-0")
	labels := maps.Clone(current.Labels)
	delete(labels, identity.StorageLabel)
	w.Expect(w.engine.RunTask(w.ctx, container.Task{Image: current.ImageID, Mounts: []container.Mount{{Source: "old-var", VolumeLabels: labels}}})).To(Succeed())
	w.Expect(w.engine.Remove(w.ctx, current.ID)).To(Succeed())

	w.engine.Fail("RunTask", errors.New("copy failed"))
	w.delete(m.docker)
	w.Eventually(w.ready(m.docker)).Should(ContainSubstring("copy failed"))
	w.Expect(w.engine.Volumes(w.ctx, labels)).To(HaveLen(1))
	w.engine.Fail("RunTask", nil)
	w.awaitGone(m.docker)
	w.Expect(w.engine.ListTasks()).To(ContainElement(And(
		HaveField("Command", ContainElement("to-cluster")), HaveField("Mounts", ContainElement(HaveField("Source", "old-var"))))))
	w.Expect(w.engine.Volumes(w.ctx, labels)).To(BeEmpty())
}

// This test does not run in parallel, because other tests' providers would see its cluster-scoped objects. It plays
// kube-controller-manager and the scheduler.
func TestClaimsAreProvisionedAndReclaimed(t *testing.T) {
	w := newNamespace(t).start()
	c := w.addCluster("storage")
	w.awaitReady(w.addMachine(c, "storage-0").docker)

	// The provider was killed while it replaced this class.
	class := &storagev1.StorageClass{Name: "replaced"}
	w.create(&corev1.ConfigMap{Namespace: metav1.NamespaceSystem, Name: "capdock-storage-migration", Data: map[string]string{
		"object": `{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "capdock.io/volumes",
			"metadata": {"name": "replaced", "uid": "deleted", "resourceVersion": "1"}}`,
	}})
	node := &corev1.Node{Name: "storage-0"}
	w.create(node)
	defer w.delete(node, class)
	w.connect(c)
	w.Eventually(w.refresh).WithArguments(class).Should(Succeed())

	createClaim := func(name, selectedNode string, mode corev1.PersistentVolumeMode) *corev1.PersistentVolumeClaim {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: w.meta(name), Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class.Name, VolumeMode: &mode, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}}
		claim.Annotations = map[string]string{storagehelpers.AnnStorageProvisioner: storage.Provisioner, storagehelpers.AnnSelectedNode: selectedNode}
		w.create(claim)
		return claim
	}
	createClaim("block", node.Name, corev1.PersistentVolumeBlock)
	w.Eventually(func() ([]corev1.Event, error) {
		var events corev1.EventList
		err := api.List(w.ctx, &events, client.InNamespace(w.namespace))
		return events.Items, err
	}).Should(ContainElement(And(HaveField("InvolvedObject.Name", "block"), HaveField("Message", ContainSubstring("use Filesystem")))))
	lost := createClaim("lost", "deleted-node", corev1.PersistentVolumeFilesystem)
	w.Eventually(func() (map[string]string, error) { err := w.refresh(lost); return lost.Annotations, err }).
		ShouldNot(HaveKey(storagehelpers.AnnSelectedNode))

	volume := &corev1.PersistentVolume{Name: storage.GetVolumeName(createClaim("data", node.Name, corev1.PersistentVolumeFilesystem))}
	w.Eventually(w.refresh).WithArguments(volume).Should(Succeed())
	w.Expect(w.refresh(node)).To(Succeed())
	w.Expect(storage.GetAffinityValue(volume, identity.StorageLabel)).To(And(Not(BeEmpty()), Equal(node.Labels[identity.StorageLabel])))
	history := w.file(node.Name, commandHistory)
	w.Expect(history()).To(ContainSubstring("mkdir --parents --mode=0777 " + volume.Spec.HostPath.Path))

	// The volume is deleted before its claim.
	setPhase := func(phase corev1.PersistentVolumePhase) {
		w.Expect(api.Status().Patch(w.ctx, volume, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase)))).To(Succeed())
	}
	setPhase(corev1.VolumeBound)
	w.delete(volume)
	removal := ContainSubstring("--one-file-system " + volume.Spec.HostPath.Path)
	w.Consistently(history).ShouldNot(removal)
	setPhase(corev1.VolumeReleased)
	w.Eventually(history).Should(removal)
	w.Eventually(func() ([]string, error) { err := w.refresh(volume); return volume.Finalizers, err }).ShouldNot(ContainElement(storage.Finalizer))
}
