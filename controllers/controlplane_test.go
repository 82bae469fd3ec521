package controllers_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// The test plays the KubeadmControlPlane, and its API server is the workload cluster too.
func TestControlPlaneIsWokenOnlyWhileItIsBehind(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("woken", withKubeadmControlPlane)
	m := w.addMachine(c, "woken-0", controlPlane)
	w.connect(c)
	annotations := func() map[string]string {
		w.Expect(w.refresh(m.core)).To(Succeed())
		return m.core.Annotations
	}
	report := func(condition string, status metav1.ConditionStatus) {
		w.Expect(w.refresh(m.core)).To(Succeed())
		m.core.Status.NodeRef.Name = "woken-0"
		conditions.Set(m.core, metav1.Condition{Type: condition, Status: status, Reason: "Seen"})
		w.Expect(api.Status().Update(w.ctx, m.core)).To(Succeed())
	}
	node := &corev1.Node{Name: "woken-0"}
	w.create(node)
	t.Cleanup(func() { _ = api.Delete(context.WithoutCancel(w.ctx), node) })
	w.Consistently(annotations).Should(BeEmpty())

	w.Expect(w.patch(node, `{"metadata":{"labels":{"node-role.kubernetes.io/control-plane":""}}}`)).To(Succeed())
	w.Eventually(annotations).Should(HaveKeyWithValue(infrav1.WakeAnnotation, "Initialized"))
	c.core.Status.Initialization.ControlPlaneInitialized = new(true)
	w.Expect(api.Status().Update(w.ctx, c.core)).To(Succeed())
	w.Eventually(annotations).Should(BeEmpty())

	report("EtcdPodHealthy", metav1.ConditionFalse)
	report("APIServerPodHealthy", metav1.ConditionFalse)
	addReadyPod := func(component string) {
		pod := &corev1.Pod{
			Namespace: "kube-system", Name: component + "-woken-0", Labels: map[string]string{"tier": "control-plane"},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: component, Image: component}}},
		}
		w.create(pod)
		t.Cleanup(func() { _ = api.Delete(context.WithoutCancel(w.ctx), pod, client.GracePeriodSeconds(0)) })
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		w.Expect(api.Status().Update(w.ctx, pod)).To(Succeed())
	}
	addReadyPod("etcd")
	w.Consistently(annotations).Should(BeEmpty(), "a pass that fails costs 5 s, so half the news is none")
	addReadyPod("kube-apiserver")
	w.Eventually(annotations).Should(HaveKeyWithValue(infrav1.WakeAnnotation, "PodsReady"))

	report("EtcdPodHealthy", metav1.ConditionTrue)
	report("APIServerPodHealthy", metav1.ConditionTrue)
	w.Eventually(annotations).Should(BeEmpty())

	// The pods of a node that comes back are Ready before its taint goes, and waking the control plane then would be in vain.
	w.Expect(w.patch(node, `{"spec":{"taints":[{"key":"node.kubernetes.io/unreachable","effect":"NoExecute"}]}}`)).To(Succeed())
	report("EtcdPodHealthy", metav1.ConditionUnknown)
	w.Eventually(annotations).Should(BeEmpty())
	w.Consistently(annotations).Should(BeEmpty())
	w.Expect(w.patch(node, `{"spec":{"taints":null}}`)).To(Succeed())
	w.Eventually(annotations).Should(HaveKey(infrav1.WakeAnnotation))

	// It is woken again for as long as it learns nothing.
	report("EtcdMemberHealthy", metav1.ConditionUnknown)
	report("EtcdPodHealthy", metav1.ConditionTrue)
	w.Consistently(annotations).Should(HaveKey(infrav1.WakeAnnotation))
	first := annotations()[infrav1.WakeAnnotation]
	w.Eventually(annotations).WithTimeout(time.Minute).Should(HaveKeyWithValue(infrav1.WakeAnnotation, Not(Equal(first))))
	report("EtcdMemberHealthy", metav1.ConditionTrue)
	w.Eventually(annotations).Should(BeEmpty())
}
