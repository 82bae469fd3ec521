package controllers_test

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/inplace"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

func TestResources(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-a")
	w.awaitReady(m.docker)
	limits := func() (limits container.Limits) {
		w.engine.Inside("dev-a", func(c *fake.Container) { limits = c.Limits })
		return limits
	}
	w.Expect(limits()).To(BeZero())

	w.engine.Fail("Limit", errors.New("device or resource busy"))
	w.Expect(w.patch(m.docker, `{"spec":{"resources":{"cpu":"1500m","memory":"2Gi"}}}`)).To(Succeed())
	w.Eventually(w.ready(m.docker)).Should(MatchRegexp("^False ResizeFailed.*busy"))
	w.engine.Fail("Limit", nil)
	w.Eventually(limits).Should(Equal(container.Limits{MilliCPUs: 1500, MemoryBytes: 2 << 30}))

	// Too much, and none, are both all that the host has.
	w.Expect(w.patch(m.docker, `{"spec":{"resources":{"cpu":"64","memory":null}}}`)).To(Succeed())
	w.Eventually(limits).Should(Equal(container.Limits{MilliCPUs: 4000, MemoryBytes: 8 << 30}))
	w.awaitReady(m.docker)

	template := &infrav1.DockerMachineTemplate{ObjectMeta: w.meta("sized")}
	template.Spec.Template.Spec.Resources = m.docker.Spec.Resources
	template.Spec.Template.Spec.Resources.CPU.SetMilli(500)
	w.create(template)
	w.Eventually(func() (string, error) {
		err := w.refresh(template)
		return fmt.Sprint(template.Status.Capacity.Cpu(), " ", template.Status.Capacity.Memory()), err
	}).Should(Equal("500m 8Gi"))
}

func TestUpdateInPlace(t *testing.T) {
	w := newWorld(t)
	config := &bootstrapv1.KubeadmConfig{ObjectMeta: w.meta("dev-a")}
	config.Spec.Files = []bootstrapv1.File{{Path: "/etc/kept", Content: "same"}, {Path: "/etc/dropped", Content: "old"}}
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{AdditionalFiles: config.Spec.Files})
	w.Expect(err).NotTo(HaveOccurred())
	w.create(config)
	m := w.addMachine(w.addCluster("dev"), "dev-a", withData(string(data)), func(m machine) {
		m.core.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: config.Name}
	})
	w.awaitReady(m.docker)
	before, _ := w.container("dev-a")

	hook := func() string {
		m.docker.SetGroupVersionKind(infrav1.GroupVersion.WithKind("DockerMachine"))
		config.SetGroupVersionKind(bootstrapv1.GroupVersion.WithKind("KubeadmConfig"))
		request, response := &hooksv1.UpdateMachineRequest{Desired: hooksv1.UpdateMachineRequestObjects{
			Machine: *m.core, InfrastructureMachine: runtime.RawExtension{Object: m.docker}, BootstrapConfig: runtime.RawExtension{Object: config},
		}}, &hooksv1.UpdateMachineResponse{}
		_ = (&inplace.Hooks{Client: api}).InProcess().CallAllExtensions(w.ctx, hooksv1.UpdateMachine, m.core, request, response)
		return fmt.Sprint(response.Status, " ", response.RetryAfterSeconds, " ", response.Message)
	}
	w.Expect(w.patch(m.docker, `{"spec":{"versionUpgrade":"InPlace","customImage":"next"}}`)).To(MatchError(ContainSubstring("spec.customImage")))
	w.Expect(w.patch(m.docker, `{"metadata":{"annotations":{"`+clusterv1.UpdateInProgressAnnotation+`":""}},"spec":{"versionUpgrade":"InPlace","customImage":"next"}}`)).To(Succeed())
	w.Expect(w.patch(config, `{"spec":{"files":[{"path":"/etc/kept","content":"same"},{"path":"/etc/added","contentFrom":{"secret":{"name":"s","key":"k"}}}]}}`)).To(Succeed())
	w.Expect(hook()).To(Equal("Success 1 "), "nothing is done before Cluster API has written all of it")
	w.Expect(w.patch(m.core, `{"metadata":{"annotations":{"`+runtimev1.PendingHooksAnnotation+`":"UpdateMachine"}},"spec":{"version":"v1.35.0"}}`)).To(Succeed())

	w.Eventually(hook).Should(MatchRegexp(`^Failure .*/etc/added needs Secret s`))
	w.create(&corev1.Secret{ObjectMeta: w.meta("s"), StringData: map[string]string{"k": "from a Secret"}})
	w.Eventually(w.ready(m.docker)).Should(MatchRegexp(`^False ImageUnavailable: Image next`))

	w.stop()
	w.engine.AddImage("next")
	w.start()
	w.Eventually(hook).Should(Equal("Success 0 "))
	w.awaitReady(m.docker)

	after, _ := w.container("dev-a")
	w.Expect(after.ID).To(Equal(before.ID))
	w.Expect(w.file("dev-a", inputsGiven)()).To(Equal(
		"/etc/dropped < id-of-kindest/node:v1.34.3\n/etc/added < from a Secret\n\n--runtime-cgroups=/system.slice/containerd.service < id-of-next\n"),
		"each part is done once, and an unchanged file is left alone")
}
