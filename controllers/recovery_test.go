package controllers_test

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

func reportCrash(record string) func(*fake.Container) {
	return func(c *fake.Container) {
		c.Files[statusDirectory+"crash"] = []byte(record)
		c.Console += "capdock: crash status changed\n"
	}
}

func TestCrashLoopIsReportedAndCleared(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	running, bootstrapping := w.addMachine(c, "dev-0"), w.addMachine(c, "dev-1", held)
	w.awaitReady(running.docker)
	w.Eventually(w.ready(bootstrapping.docker)).Should(HavePrefix("False Bootstrapping"))
	for m, afterRecovery := range map[machine]string{running: "True", bootstrapping: "False Bootstrapping"} {
		w.engine.Inside(m.core.Name, reportCrash("kubelet\ninvalid argument abcdef.0123456789abcdef"))
		w.Eventually(w.ready(m.docker)).Should(MatchRegexp(
			`(?s)^False ComponentCrashing: kubelet keeps failing.*"kubectl delete machine %s -n %s".*invalid argument \[redacted\]$`, m.core.Name, w.namespace))
		w.engine.Inside(m.core.Name, reportCrash("\n"))
		w.Eventually(w.ready(m.docker)).Should(HavePrefix(afterRecovery))
	}
}

func TestFailedControlPlaneMachineIsDeletedOnlyIfReplaceable(t *testing.T) {
	w := newWorld(t)
	addFailedMachine := func(c cluster) machine {
		m := w.addMachine(c, c.core.Name+"-0", controlPlane, held)
		w.Eventually(w.ready(m.docker)).Should(HavePrefix("False Bootstrapping"))
		w.engine.Inside(m.core.Name, endBootstrap("failed with exit status 1\nruncmd[0]\n/log\n"))
		w.Eventually(w.ready(m.docker)).Should(HavePrefix("False BootstrapFailed"))
		w.Consistently(w.refresh).WithArguments(m.core).Should(Succeed())
		return m
	}
	first := addFailedMachine(w.addCluster("new"))
	w.Expect(w.setCondition(first.core, clusterv1.MachineUpToDateCondition, metav1.ConditionFalse)).To(Succeed())
	w.awaitGone(first.core)

	initialized := w.addCluster("initialized")
	only := addFailedMachine(initialized)
	initialized.core.Status.Initialization.ControlPlaneInitialized = new(true)
	w.Expect(api.Status().Update(w.ctx, initialized.core)).To(Succeed())
	w.Eventually(w.ready(only.docker)).Should(ContainSubstring("kubectl delete cluster initialized -n " + w.namespace))
	w.Expect(w.setCondition(only.core, clusterv1.MachineUpToDateCondition, metav1.ConditionFalse)).To(Succeed())
	w.Consistently(w.refresh).WithArguments(only.core).Should(Succeed())
}

func TestPanicInBackgroundOperationIsRetried(t *testing.T) {
	t.Parallel()
	w := newNamespace(t)
	var isFixed atomic.Bool
	w.options.Engine = container.Intercept(w.engine, func(ctx context.Context, method string, call func(context.Context) error) error {
		if method == "Create" && !isFixed.Load() {
			panic("injected")
		}
		return call(ctx)
	})
	c := w.start().addCluster("dev")
	w.Eventually(w.ready(c.docker)).Should(Equal("False Retrying: panic: injected"))
	isFixed.Store(true)
	w.awaitReady(c.docker)
}

func TestFailureIsNotReportedForACorrectedSpec(t *testing.T) {
	w := newWorld(t)
	publish := func(c cluster) {
		c.docker.Spec.PublishedPorts = []infrav1.PublishedPort{{HostPort: 8080, NodePort: 30080}}
	}
	w.awaitReady(w.addCluster("holder", publish).docker)
	c := w.addCluster("dev", publish)
	w.Eventually(w.ready(c.docker)).Should(HavePrefix("False PortTaken"))
	w.Expect(w.patch(c.docker, `{"spec":{"publishedPorts":[{"hostPort":8081,"nodePort":30080}]}}`)).To(Succeed())
	generation := c.docker.Generation
	watcher, err := api.Watch(w.ctx, &infrav1.DockerClusterList{}, client.InNamespace(w.namespace),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: c.docker.ResourceVersion}})
	w.Expect(err).NotTo(HaveOccurred())
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		ready := conditions.Get(event.Object.(*infrav1.DockerCluster), clusterv1.ReadyCondition)
		if ready.ObservedGeneration == generation {
			w.Expect(ready.Reason).NotTo(Equal("PortTaken"))
			break
		}
	}
	w.awaitReady(c.docker)
}

func TestEngineAnnotationsAreImmutable(t *testing.T) {
	w := newNamespace(t)
	t.Parallel()
	local, remote := &infrav1.DockerMachine{ObjectMeta: w.meta("local")}, &infrav1.DockerMachine{ObjectMeta: w.meta("remote")}
	local.Annotations = map[string]string{infrav1.ClusterIDAnnotation: "id"}
	remote.Annotations = map[string]string{infrav1.ClusterIDAnnotation: "id", infrav1.EngineAnnotation: "tcp://a:1", infrav1.EngineSecretAnnotation: "a"}
	w.create(local, remote)
	for _, key := range []string{infrav1.EngineAnnotation, infrav1.EngineSecretAnnotation} {
		for object, value := range map[client.Object]string{local: `"added"`, remote: "null"} {
			w.Expect(w.patch(object, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, value))).To(MatchError(ContainSubstring(key)))
		}
	}
}

func TestRemovedServiceForwarderDoesNotAffectReady(t *testing.T) {
	t.Parallel()
	w := newNamespace(t)
	// Every call on a container that is being removed fails.
	forwarder := "dev-service"
	w.options.Engine = removingEngine{w.engine, forwarder}
	c := w.start().addCluster("dev")
	w.awaitReady(c.docker)
	haproxy, _ := w.container("dev-lb")
	labels := maps.Clone(haproxy.Labels)
	labels[identity.RoleLabel], labels[identity.PurposeLabel] = identity.Helper, "service"
	w.Expect(w.engine.Create(w.ctx, container.Spec{Name: forwarder, Image: loadbalancer.DefaultImage, Labels: labels})).NotTo(BeEmpty())
	w.Expect(w.patch(c.docker, `{"spec":{"loadBalancer":{"additionalPorts":[9345]}}}`)).To(Succeed())
	w.Eventually(w.file("dev-lb", runningConfig)).Should(ContainSubstring("9345"))
	w.Consistently(w.ready(c.docker)).Should(HavePrefix("True"))
}

type removingEngine struct {
	*fake.Engine
	name string
}

func (e removingEngine) WriteFiles(ctx context.Context, id string, files ...container.File) error {
	isRemoved := false
	e.Inside(id, func(c *fake.Container) { isRemoved = c.Name == e.name })
	if isRemoved {
		return container.ErrNotFound
	}
	return e.Engine.WriteFiles(ctx, id, files...)
}
