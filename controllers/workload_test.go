package controllers_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// The test's API server is the workload cluster too.
func TestNodesAreInitializedAndRouted(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev", func(c cluster) {
		c.docker.Spec.Network.Pods = infrav1.PodNetworkBuiltIn
		c.core.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"10.244.0.0/16"}
	})
	first, second := w.addMachine(c, "dev-first"), w.addMachine(c, "dev-second")
	w.awaitReady(first.docker, second.docker)
	podNetwork := w.condition(c.docker, infrav1.PodNetworkReadyCondition)
	w.Eventually(podNetwork).Should(HavePrefix("False WaitingForAPIServer"))

	w.connect(c)

	cloudTaint := corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Effect: corev1.TaintEffectNoSchedule}
	coreTaint := corev1.Taint{Key: "node.cluster.x-k8s.io/uninitialized", Effect: corev1.TaintEffectNoSchedule}
	firstNode := &corev1.Node{Name: "dev-first", Spec: corev1.NodeSpec{PodCIDR: "10.244.0.0/24", Taints: []corev1.Taint{cloudTaint, coreTaint}}}
	secondAddress := corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: second.docker.Status.Addresses[1].Address}
	secondNode := &corev1.Node{Name: "renamed", Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{secondAddress}}}
	w.create(firstNode, secondNode)
	t.Cleanup(func() { _ = api.Delete(context.WithoutCancel(w.ctx), firstNode) })

	w.Eventually(func(g Gomega) {
		g.Expect(w.refresh(firstNode)).To(Succeed())
		g.Expect(firstNode.Spec.ProviderID).To(Equal("docker:////dev-first"))
		g.Expect(firstNode.Spec.Taints).To(And(ContainElement(coreTaint), Not(ContainElement(cloudTaint))))
		g.Expect(firstNode.Status.Addresses).To(ConsistOf(HaveField("Address", first.docker.Status.Addresses[1].Address)))
	}).Should(Succeed())
	w.Eventually(podNetwork).Should(HavePrefix("False WaitingForPodRanges"))

	w.Expect(w.patch(secondNode, `{"spec":{"podCIDR":"10.244.1.0/24"}}`)).To(Succeed())
	w.Eventually(podNetwork).Should(HavePrefix("True"))
	w.Expect(w.file("dev-first", bootScript)()).To(ContainSubstring("route_family 10.244.0.0/16 10.96.0.0/12 10.244.0.0/24 '10.244.1.0/24 via " + secondAddress.Address + "'"))

	w.delete(secondNode)
	w.Eventually(w.file("dev-first", bootScript)).Should(ContainSubstring("10.244.0.0/24 ''"))
}

// S11
func TestANodeMayChooseItsProviderID(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("own")
	m := w.addMachine(c, "own-id")
	w.awaitReady(m.docker)
	w.connect(c)
	node := &corev1.Node{Name: "own-id", Spec: corev1.NodeSpec{ProviderID: "rke2://own-id"}}
	w.create(node)
	t.Cleanup(func() { _ = api.Delete(context.WithoutCancel(w.ctx), node) })

	providerID := func() (string, error) {
		err := w.refresh(m.docker)
		return m.docker.Spec.ProviderID, err
	}
	w.Eventually(providerID).Should(Equal("rke2://own-id"))
	w.Consistently(providerID).Should(Equal("rke2://own-id"))
}
