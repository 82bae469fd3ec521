package controllers_test

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/pkg/container"
)

func TestOverlappingCIDRCreatesNoContainer(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.engine.CreateNetwork(w.ctx, container.Network{Name: "lab", Subnet: netip.MustParsePrefix("172.30.0.0/16")})).To(Succeed())
	c := w.addCluster("dev", func(c cluster) {
		c.docker.Spec.Network.Name, c.core.Spec.ClusterNetwork.Pods.CIDRBlocks = "lab", []string{"172.30.0.0/18"}
	})
	m := w.addMachine(c, "dev-0")
	w.Eventually(w.ready(c.docker)).Should(MatchRegexp("^False RangesOverlap: .*172.30.0.0/18.*172.30.0.0/16"))
	w.Expect(w.containers()).To(BeEmpty())
	w.Expect(w.patch(c.core, `{"spec":{"clusterNetwork":{"pods":{"cidrBlocks":["10.244.0.0/16"]}}}}`)).To(Succeed())
	w.awaitReady(m.docker)
}

func TestSharedStateDirectoryIsRejected(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	mount := func(m machine) {
		m.docker.Spec.ExtraMounts = []infrav1.Mount{{HostPath: "/srv", ContainerPath: "/srv"}, {HostPath: "/cache", ContainerPath: "/var/lib/containerd"}}
	}
	first, second := w.addMachine(c, "dev-0", mount), w.addMachine(c, "dev-1", mount)
	w.awaitReady(first.docker)
	w.Eventually(w.ready(second.docker)).Should(HavePrefix(`False MountConflict: spec.extraMounts[1] mounts "/cache" at /var/lib/containerd, as DockerMachine dev-0`))
	w.Expect(w.containers()).NotTo(ContainElement("dev-1"))
	w.delete(first.docker)
	w.awaitReady(second.docker)
}

func TestMachineBeyondThePodCIDRIsRejected(t *testing.T) {
	w := newWorld(t)
	controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: w.meta("dev")}
	controlPlane.Spec.Version = "v1.34.3"
	controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "example.com", Kind: "Template", Name: "dev"}
	controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.ControllerManager.ExtraArgs = []bootstrapv1.Arg{{Name: "node-cidr-mask-size", Value: new("25")}}
	w.create(controlPlane)
	c := w.addCluster("dev", withKubeadmControlPlane, func(c cluster) {
		c.docker.Spec.Network.Pods, c.core.Spec.ClusterNetwork.Pods.CIDRBlocks = infrav1.PodNetworkBuiltIn, []string{"10.244.0.0/24"}
	})
	w.awaitReady(w.addMachine(c, "dev-0").docker, w.addMachine(c, "dev-1").docker)
	w.Eventually(w.ready(w.addMachine(c, "dev-2").docker)).Should(MatchRegexp("^False PodCIDRExhausted: .*capacity for 2 of the 3 nodes"))
	w.Expect(w.containers()).NotTo(ContainElement("dev-2"))
}
