package controllers_test

import (
	"context"
	"fmt"
	"net/netip"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

func withZones(c cluster) {
	c.docker.Spec.FailureDomains = []clusterv1.FailureDomain{{Name: "a"}, {Name: "b"}, {Name: "c"}}
}

func inZone(zone string) func(machine) { return func(m machine) { m.core.Spec.FailureDomain = zone } }

func (w *world) state(name string) func() container.State {
	return func() container.State {
		found, _ := w.container(name)
		return found.State
	}
}

func TestWorkersWithNoZoneSpreadOverThoseThatWork(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev", withZones, func(c cluster) {
		c.docker.Spec.Outages = []infrav1.Outage{{FailureDomain: "b", Type: infrav1.OutageDown}}
	})
	var machines []machine
	for i := range 6 {
		machines = append(machines, w.addMachine(c, fmt.Sprint("dev-", i)))
	}
	counts := map[string]int{}
	for _, m := range machines {
		w.awaitReady(m.docker)
		counts[m.docker.Status.FailureDomain]++
	}
	w.Expect(counts).To(Equal(map[string]int{"a": 3, "c": 3}))
}

func TestAZoneGoesDownAndComesBack(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev", withZones)
	running, stopped, other := w.addMachine(c, "dev-running", inZone("a")), w.addMachine(c, "dev-stopped", inZone("a")), w.addMachine(c, "dev-other", inZone("b"))
	joining := w.addMachine(c, "dev-joining", inZone("a"), held)
	w.awaitReady(running.docker, stopped.docker, other.docker)
	w.Eventually(w.ready(joining.docker)).Should(HavePrefix("False Bootstrapping"))
	w.Expect(w.engine.Stop(w.ctx, "dev-stopped", 0)).To(Succeed())

	w.Expect(w.patch(c.docker, `{"spec":{"outages":[{"failureDomain":"a","type":"Down"}]}}`)).To(Succeed())
	w.Eventually(w.ready(running.docker)).Should(HavePrefix(`False ZoneDown: Failure domain a is out; bring it back with "capdock zone up dev a -n ` + w.namespace))
	late := w.addMachine(c, "dev-late", inZone("a"))
	w.Eventually(w.ready(late.docker)).Should(HavePrefix("False ZoneDown"))
	w.Expect(w.containers()).NotTo(ContainElement("dev-late"))
	w.Expect(w.state("dev-running")()).To(Equal(container.Exited))
	w.Expect(w.state("dev-other")()).To(Equal(container.Running))

	w.Expect(w.state("dev-joining")()).To(Equal(container.Running), "a bootstrap is not cut short")
	w.engine.Inside("dev-joining", endBootstrap("succeeded\n"))
	w.Eventually(w.state("dev-joining")).Should(Equal(container.Exited))

	w.stop()
	w.Expect(w.patch(c.docker, `{"spec":{"outages":null}}`)).To(Succeed())
	w.start()
	w.awaitReady(running.docker, joining.docker, late.docker)
	w.Eventually(w.ready(stopped.docker)).Should(HavePrefix("False ContainerNotRunning"), "S2: what the user stopped stays stopped")
}

// farEngine is another machine's. While that is lost, its calls hang.
type farEngine struct {
	container.Engine
	inner *fake.Engine
	lost  atomic.Bool
}

func (*farEngine) Close() error { return nil }

func (w *world) addFarEngine() *farEngine {
	far := &farEngine{inner: fake.New("kindest/node:v1.34.3")}
	far.inner.Program = software
	far.Engine = container.Intercept(far.inner, func(ctx context.Context, _ string, call func(context.Context) error) error {
		if far.lost.Load() {
			<-ctx.Done()
			return ctx.Err()
		}
		return call(ctx)
	})
	for _, engine := range []*fake.Engine{w.engine, far.inner} {
		w.Expect(engine.CreateNetwork(w.ctx, container.Network{Name: "overlay", Subnet: netip.MustParsePrefix("203.0.113.0/24"), SpansEngines: true})).To(Succeed())
	}
	w.options.Dial = func(string, container.Credentials) (controllers.RemoteEngine, error) { return far, nil }
	return far
}

func TestAnUnreachableEngineBlocksNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newNamespace(t)
	far := w.addFarEngine()
	w.start()
	c := w.addCluster("dev", withZones, func(c cluster) {
		c.docker.Spec.Network.Name = "overlay"
		c.docker.Spec.Engines = []infrav1.DomainEngine{{FailureDomain: "a", Host: "tcp://far.example:2376", Secret: "far"}}
	})
	there := w.addMachine(c, "dev-there", controlPlane, inZone("a"))
	w.Eventually(w.ready(there.docker)).Should(HavePrefix("False EngineSecretMissing: Create Secret far"))
	secret := &corev1.Secret{ObjectMeta: w.meta("far")}
	w.create(secret)
	w.awaitReady(there.docker)
	w.Expect(w.containers()).To(ConsistOf("dev-lb"))
	backend := "server dev-there " + there.docker.Status.Addresses[1].Address

	far.lost.Store(true)
	w.Eventually(w.ready(there.docker)).Should(HavePrefix("False DockerUnreachable: The engine at tcp://far.example:2376"))
	w.stop()
	w.start()
	here, worker := w.addMachine(c, "dev-here", controlPlane, inZone("b")), w.addMachine(c, "dev-worker")
	w.awaitReady(here.docker, worker.docker)
	w.Expect(w.containers()).To(ContainElement("dev-worker"))
	w.Expect(w.file("dev-lb", runningConfig)()).To(And(ContainSubstring(backend), ContainSubstring("server dev-here")))

	// As "kubectl delete -f" would have it.
	w.delete(secret, c.docker, there.docker, here.docker, worker.docker)
	w.awaitGone(c.docker, here.docker, worker.docker)
	w.Consistently(w.ready(there.docker)).Should(HavePrefix("False DockerUnreachable"))
	far.lost.Store(false)
	w.awaitGone(there.docker)
	w.Expect(far.inner.List(w.ctx, nil)).To(BeEmpty())
}
