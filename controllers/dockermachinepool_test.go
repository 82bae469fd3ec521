package controllers_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
)

// playPool does once what Cluster API's core does for a pool's members, and returns them.
func (w *world) playPool(pool *clusterv1.MachinePool) []infrav1.DockerMachine {
	var members infrav1.DockerMachineList
	w.Expect(api.List(w.ctx, &members, client.InNamespace(w.namespace))).To(Succeed())
	for _, member := range members.Items {
		m := &clusterv1.Machine{ObjectMeta: w.meta(member.Name)}
		switch exists := w.refresh(m) == nil; {
		case len(member.OwnerReferences) == 1:
			m.Labels, m.OwnerReferences = member.Labels, ownedBy(pool, "MachinePool")
			m.Spec = clusterv1.MachineSpec{
				ClusterName: pool.Spec.ClusterName, Bootstrap: clusterv1.Bootstrap{DataSecretName: new("")},
				InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "DockerMachine", Name: member.Name},
			}
			w.create(m)
			before := member.DeepCopy()
			member.OwnerReferences = append(member.OwnerReferences, ownedBy(m, "Machine")...)
			w.Expect(client.IgnoreNotFound(api.Patch(w.ctx, &member, client.MergeFrom(before)))).To(Succeed())
		case !exists:
			w.Expect(client.IgnoreNotFound(api.Delete(w.ctx, &member))).To(Succeed())
		case member.Spec.ProviderID != "":
			_ = w.setCondition(m, clusterv1.MachineReadyCondition, metav1.ConditionTrue)
		}
	}
	return members.Items
}

func TestPool(t *testing.T) {
	w := newWorld(t)
	w.addCluster("dev")
	secret := &corev1.Secret{ObjectMeta: w.meta("data"), StringData: map[string]string{"value": "runcmd: [kubeadm join --token aaaaaa.aaaaaaaaaaaaaaaa]"}}
	pool, docker := &clusterv1.MachinePool{ObjectMeta: w.meta("pool")}, &infrav1.DockerMachinePool{ObjectMeta: w.meta("pool")}
	pool.Spec = clusterv1.MachinePoolSpec{ClusterName: "dev", Replicas: new(int32(2)), FailureDomains: []string{"a", "b"}}
	pool.Spec.Template.Spec = clusterv1.MachineSpec{
		ClusterName: "dev", Version: "v1.34.3", Bootstrap: clusterv1.Bootstrap{DataSecretName: &secret.Name},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "DockerMachinePool", Name: "pool"},
	}
	w.create(secret, pool)
	docker.OwnerReferences, docker.Labels[clusterv1.ClusterNameLabel] = ownedBy(pool, "MachinePool"), "dev"
	w.create(docker)

	// settle returns the members' provider ids, once there are that many and none of those that should go.
	settle := func(count int, gone ...string) []string {
		t.Helper()
		w.Eventually(func(g Gomega) {
			g.Expect(w.playPool(pool)).To(HaveLen(count))
			g.Expect(w.ready(docker)()).To(HavePrefix("True"))
			g.Expect(docker.Status).To(And(HaveField("Ready", true), HaveField("Replicas", BeEquivalentTo(count))))
			g.Expect(docker.Spec.ProviderIDList).To(And(HaveLen(count), Not(ContainElement(BeElementOf(gone)))))
		}).Should(Succeed())
		return docker.Spec.ProviderIDList
	}

	first := settle(2)
	w.Expect(first).To(HaveEach(HavePrefix("docker:////dev-worker-")))
	w.Expect(w.playPool(pool)).To(ConsistOf(HaveField("Status.FailureDomain", "a"), HaveField("Status.FailureDomain", "b")))
	member, _ := w.container("dev-" + docker.Status.Instances[0].InstanceName)
	w.Expect(member.Labels).To(HaveKeyWithValue(identity.PoolLabel, "pool"))

	// A new token replaces nobody.
	w.Expect(w.patch(secret, `{"stringData":{"value":"runcmd: [kubeadm join --token bbbbbb.bbbbbbbbbbbbbbbb]"}}`)).To(Succeed())
	w.Expect(w.patch(pool, `{"spec":{"replicas":3}}`)).To(Succeed())
	second := settle(3)
	w.Expect(second).To(ContainElements(first))

	w.Expect(w.patch(docker, `{"spec":{"template":{"resources":{"cpu":1}}}}`)).To(Succeed())
	third := settle(3, second...)

	unhealthy := &clusterv1.Machine{ObjectMeta: w.meta(docker.Status.Instances[0].InstanceName)}
	w.Eventually(w.condition(unhealthy, clusterv1.MachineUpToDateCondition)).Should(HavePrefix("True"))
	w.Eventually(func() error {
		return w.setCondition(unhealthy, clusterv1.MachineOwnerRemediatedCondition, metav1.ConditionFalse)
	}).Should(Succeed())
	fourth := settle(3, third[0])
	w.Expect(fourth).To(ContainElements(third[1:]))

	w.Expect(w.patch(secret, `{"stringData":{"value":"runcmd: [echo new, kubeadm join]"}}`)).To(Succeed())
	w.Expect(w.patch(pool, `{"spec":{"replicas":1}}`)).To(Succeed())
	settle(1, fourth...)

	w.delete(docker)
	w.Eventually(w.playPool).WithArguments(pool).Should(BeEmpty())
	w.awaitGone(docker)
	w.Expect(w.containers()).To(ConsistOf("dev-lb"))
}
