package controllers_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

func TestMachineMeetsTheContract(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "worker", func(m machine) {
		m.core.Spec.FailureDomain = "fd2"
		m.docker.Spec.ExtraMounts = []infrav1.Mount{{HostPath: "/src", ContainerPath: "/code/", ReadOnly: true}}
	})
	w.awaitReady(m.docker)

	node, spec := w.container("dev-worker")
	w.Expect(m.docker.Spec.ProviderID).To(Equal("docker:////dev-worker"))
	w.Expect(m.docker.Finalizers).To(ConsistOf("dockermachine.infrastructure.cluster.x-k8s.io"))
	w.Expect(m.docker.Status.FailureDomain).To(Equal("fd2"))
	w.Expect(m.docker.Status.Addresses).To(Equal([]clusterv1.MachineAddress{
		{Type: "Hostname", Address: "dev-worker"}, {Type: "InternalIP", Address: spec.Address.String()}, {Type: "ExternalIP", Address: spec.Address.String()},
	}))
	w.Expect(node.Labels).To(And(HaveKeyWithValue("io.x-k8s.kind.role", "worker"), HaveKeyWithValue("io.x-k8s.cluster.failureDomain", "fd2")))
	w.Expect(spec.Image).To(Equal("kindest/node:v1.34.3"))
	w.Expect(spec.Mounts).To(ConsistOf(container.Mount{Source: "/src", Target: "/code", ReadOnly: true},
		HaveField("Target", storage.Directory)))
	w.Expect(w.file("dev-worker", "/var/lib/capdock/timeout")()).To(Equal("300"))
	w.Expect(testutil.GatherAndCount(metrics.Registry, "capdock_step_duration_seconds")).To(BeNumerically(">=", 2))
}

func TestNodeBootsAndLoadsImagesBeforeItsDataExists(t *testing.T) {
	w := newWorld(t)
	w.engine.AddImage("app:1")
	w.engine.AddImage("app:2")
	c := w.addCluster("dev")
	early := func(m machine) {
		withoutData(m)
		m.docker.Spec.PreLoadImages = []string{"app:1"}
	}
	machines := []machine{w.addMachine(c, "dev-0", early), w.addMachine(c, "dev-1", early), w.addMachine(c, "dev-2", early)}
	for _, m := range machines {
		w.Eventually(w.ready(m.docker)).Should(HavePrefix("False WaitingForBootstrapData"))
		w.Expect(w.file(m.docker.Name, importedImages)()).To(Equal("app:1\n"))
	}
	w.Expect(w.engine.Calls()).To(HaveKeyWithValue("SaveImage", 1))

	w.Expect(w.patch(machines[0].core, `{"spec":{"bootstrap":{"dataSecretName":"dev-0"}}}`)).To(Succeed())
	w.awaitReady(machines[0].docker)
	w.Expect(w.patch(machines[0].docker, `{"spec":{"preLoadImages":["app:1","app:2"]}}`)).To(Succeed())
	w.Eventually(w.file("dev-0", importedImages)).Should(Equal("app:1\napp:2\n"))
}

func TestWorkerWithItsDataWaitsForNoOtherBoot(t *testing.T) {
	w := newWorld(t)
	w.engine.AddImage(hangingImage)
	c := w.addCluster("dev")
	turns := max(1, runtime.GOMAXPROCS(0)/2)
	for i := range turns {
		w.addMachine(c, fmt.Sprint("dev-hangs-", i), withoutData, func(m machine) { m.docker.Spec.CustomImage = hangingImage })
	}
	w.Eventually(w.containers).Should(HaveLen(1 + turns))

	last := w.addMachine(c, "dev-last", withoutData)
	w.Eventually(w.ready(last.docker)).Should(HavePrefix("False CreatingContainer"))
	w.Consistently(w.containers, "1s").Should(HaveLen(1 + turns))
	w.Expect(w.patch(last.core, `{"spec":{"bootstrap":{"dataSecretName":"dev-last"}}}`)).To(Succeed())
	w.awaitReady(last.docker)
}

func TestMachineSaysWhatIsWrong(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(machine)
		want string
	}{
		"S12 no image for the version": {func(m machine) { m.core.Spec.Version = "v1.99.0+build" }, "ImageUnavailable: Image kindest/node:v1.99.0_build .*spec.customImage"},
		"no image to preload":          {func(m machine) { m.docker.Spec.PreLoadImages = []string{"app:0"} }, "ImageUnavailable: Image app:0 .*spec.preLoadImages"},
		"no version":                   {func(m machine) { m.core.Spec.Version = "" }, "ImageUnknown: .*spec.version"},
		"S24 a node that cannot boot":  {func(m machine) { m.docker.Spec.CustomImage = brokenImage }, "(?s)BootFailed: .*max_user_instances=512.*inotify object"},
		"data that is no cloud-config": {withData("runcmd: {"), "BootstrapDataInvalid: .*not valid cloud-config"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			m := w.addMachine(w.addCluster("dev"), "dev-0", test.edit)
			w.Eventually(w.ready(m.docker)).Should(MatchRegexp("^False " + test.want))
			w.Expect(m.docker.Status.Initialization.Provisioned).To(BeFalse())
		})
	}
}

// S3 and S29
func TestBootstrapEndsWhileTheManagerIsDown(t *testing.T) {
	const token, filePassword = "abcdef.0123456789abcdef", "correct horse"
	w := newWorld(t)
	c := w.addCluster("dev")
	good := w.addMachine(c, "dev-good", held)
	bad := w.addMachine(c, "dev-bad", withData(fmt.Sprintf("{bootcmd: [%s], write_files: [{path: /pw, content: %s}]}", holdBootstrap, filePassword)))
	w.Eventually(w.ready(good.docker)).Should(HavePrefix("False Bootstrapping"))
	w.Eventually(w.ready(bad.docker)).Should(HavePrefix("False Bootstrapping"))

	w.stop()
	writes := w.engine.Calls()["WriteFiles"]
	w.engine.Inside("dev-good", endBootstrap("succeeded\n"))
	w.engine.Inside("dev-bad", endBootstrap("failed with exit status 1\nruncmd[3]\n/var/log/step.log\nusing "+token+" and "+filePassword+"\nno route to host\n"))
	w.start().awaitReady(good.docker)

	const want = `(?s)Step runcmd\[3\] failed with exit status 1.*using \[redacted\] and \[redacted\]\nno route to host`
	w.Eventually(w.ready(bad.docker)).Should(And(HavePrefix("False BootstrapFailed"), MatchRegexp(want)))
	w.Expect(bad.docker).To(And(HaveField("Spec.ProviderID", ""), HaveField("Status.Initialization.Provisioned", false)))
	w.Expect(w.engine.Calls()).To(HaveKeyWithValue("WriteFiles", writes), "nothing is delivered twice")
	w.Eventually(func() ([]eventsv1.Event, error) {
		var events eventsv1.EventList
		err := api.List(w.ctx, &events, client.InNamespace(w.namespace))
		return events.Items, err
	}).Should(ContainElement(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Note", MatchRegexp(want)))))
}

func TestOutcomeThatCannotBeRecordedIsReported(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0", held)
	w.Eventually(w.ready(m.docker)).Should(HavePrefix("False Bootstrapping"))
	w.engine.Inside("dev-0", func(c *fake.Container) { c.Console += "capdock: bootstrap finished\n" })
	w.Eventually(w.ready(m.docker)).Should(ContainSubstring("disk is not full"))
}

// S9
func TestWhatIsLeftOutIsNamed(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0", withData("{runcmd: [date], ntp: {enabled: true}}"))
	w.awaitReady(m.docker)
	w.Expect(w.condition(m.docker, infrav1.BootstrapDataAppliedCondition)()).To(MatchRegexp("^False PartlyIgnored: .*ntp: .*clock"))
}

// S2
func TestProvisionedNodeIsNeitherRestartedNorRecreated(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0")
	w.awaitReady(m.docker)

	w.Expect(w.engine.Stop(w.ctx, "dev-0", 0)).To(Succeed())
	w.Eventually(w.ready(m.docker)).Should(HavePrefix("False ContainerNotRunning: Container dev-0 is exited"))
	w.Expect(w.engine.Start(w.ctx, "dev-0")).To(Succeed())
	w.awaitReady(m.docker)

	w.Expect(w.engine.Remove(w.ctx, "dev-0")).To(Succeed())
	w.Eventually(w.ready(m.docker)).Should(HavePrefix("False ContainerMissing"))
	w.Consistently(w.containers).Should(ConsistOf("dev-lb"))
	w.Expect(m.docker.Status.Initialization.Provisioned).To(BeTrue())
}

// S7
func TestDeletionInAnyOrder(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {1, 3, 0, 2}, {2, 0, 3, 1}} {
		for _, settled := range []bool{true, false} {
			t.Run(fmt.Sprint(order, settled), func(t *testing.T) {
				w := newWorld(t)
				c := w.addCluster("dev")
				m := w.addMachine(c, "dev-0", controlPlane)
				if settled {
					w.awaitReady(m.docker)
				} else {
					w.Eventually(w.containers).ShouldNot(BeEmpty())
				}
				objects := []client.Object{c.core, c.docker, m.core, m.docker}
				for _, i := range order {
					w.delete(objects[i])
					w.awaitGone(objects[i])
				}
				w.Expect(w.containers()).To(BeEmpty())
				w.Expect(w.engine.Volumes(w.ctx, nil)).To(BeEmpty())
				w.Expect(w.engine.Network(w.ctx, network.Own)).Error().To(MatchError(container.ErrNotFound))
			})
		}
	}
}

// S8
func TestFailedRemovalKeepsTheFinalizer(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0")
	w.awaitReady(m.docker)

	w.engine.Fail("Remove", errors.New("device or resource busy"))
	w.delete(m.docker)
	w.Eventually(w.ready(m.docker)).Should(Equal("False Retrying: removing container dev-0: device or resource busy"))
	w.engine.Fail("Remove", nil)
	w.awaitGone(m.docker)
	w.Expect(w.containers()).To(ConsistOf("dev-lb"))
}

func TestPauseHoldsDeletion(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	m := w.addMachine(c, "dev-0")
	w.awaitReady(m.docker)
	w.Expect(w.patch(c.core, `{"spec":{"paused":true}}`)).To(Succeed())
	w.Eventually(w.condition(m.docker, "Paused")).Should(HavePrefix("True"))

	w.delete(m.docker, c.docker)
	w.Consistently(w.containers).Should(ConsistOf("dev-lb", "dev-0"))
	w.Expect(w.patch(c.core, `{"spec":{"paused":false}}`)).To(Succeed())
	w.awaitGone(m.docker, c.docker)
	w.Expect(w.containers()).To(BeEmpty())
}

// "clusterctl move" pauses the Cluster, then makes each object again with a new UID and no status.
func TestMoveKeepsTheContainers(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	m := w.addMachine(c, "dev-0", controlPlane)
	w.awaitReady(c.docker, m.docker)
	w.stop()
	before := w.engine.Calls()

	for _, object := range []client.Object{c.docker, m.docker} {
		w.Expect(w.refresh(object)).To(Succeed())
		moved := object.DeepCopyObject().(client.Object)
		w.Expect(w.patch(object, `{"metadata":{"finalizers":null}}`)).To(Succeed())
		w.delete(object)
		moved.SetResourceVersion("")
		w.create(moved)
	}
	dockerCluster, dockerMachine := &infrav1.DockerCluster{ObjectMeta: w.meta("dev")}, &infrav1.DockerMachine{ObjectMeta: w.meta("dev-0")}
	w.start().awaitReady(dockerCluster, dockerMachine)

	w.Expect(dockerMachine.UID).NotTo(Equal(m.docker.UID))
	m.docker.Status.ClusterGeneration = dockerCluster.Generation
	w.Expect(dockerMachine.Status.NodeStatus).To(Equal(m.docker.Status.NodeStatus))
	w.Expect(w.engine.Calls()).To(And(HaveKeyWithValue("Create", before["Create"]), HaveKeyWithValue("WriteFiles", before["WriteFiles"])))
}

func TestMachineOfAnExternallyManagedCluster(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.engine.CreateNetwork(w.ctx, container.Network{Name: managementNetwork})).To(Succeed())
	c := w.addCluster("dev", func(c cluster) { c.docker.Annotations[clusterv1.ManagedByAnnotation] = "someone" })
	m := w.addMachine(c, "dev-0", controlPlane)
	w.awaitReady(m.docker)
	w.Expect(w.containers()).To(ConsistOf("dev-0"))

	w.delete(m.docker)
	w.awaitGone(m.docker)
	w.Expect(w.containers()).To(BeEmpty())
}

func TestSettledClusterIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.awaitReady(w.addConnectedCluster("settled")...)
	activity := func() string { return fmt.Sprint(w.writes.Load(), w.engine.Calls()) }
	w.Eventually(func(g Gomega) { g.Consistently(activity, "2s").Should(Equal(activity())) }).Should(Succeed())
}

func TestMachineTemplateHasCapacityAndNodeInfo(t *testing.T) {
	w := newWorld(t)
	template := &infrav1.DockerMachineTemplate{Namespace: w.namespace, Name: "workers"}
	w.create(template)
	w.Eventually(func(g Gomega) {
		g.Expect(w.refresh(template)).To(Succeed())
		g.Expect(template.Status.NodeInfo).To(Equal(infrav1.NodeInfo{Architecture: "arm64", OperatingSystem: "linux"}))
	}).Should(Succeed())
	w.Expect(fmt.Sprint(template.Status.Capacity.Cpu(), template.Status.Capacity.Memory())).To(Equal("4 8Gi"))
}
