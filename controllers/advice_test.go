package controllers_test

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

func TestHardConditionsAreNamedAndRecoveredFrom(t *testing.T) {
	for name, test := range map[string]struct {
		method string
		err    error
		want   string
	}{
		"the engine is down": {"List", container.ErrUnreachable, "DockerUnreachable: Start Docker"},
		"the disk is full":   {"WriteFiles", errors.New("write /a: no space left on device"), "DiskFull: .*docker system df"},
		"the port is taken":  {"Start", container.ErrPortTaken, "PortTaken: Port 16443 .*spec.loadBalancer.hostPort"},
		"no subnet is left":  {"CreateNetwork", container.ErrNoSubnet, "NetworkFull: .*docker network create --subnet"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.engine.Fail(test.method, test.err)
			c := w.addCluster("dev", func(c cluster) { c.docker.Spec.LoadBalancer.HostPort = 16443 })
			w.Eventually(w.ready(c.docker)).Should(MatchRegexp("^False " + test.want))
			w.engine.Fail(test.method, nil)
			w.awaitReady(c.docker)
			w.Expect(w.containers()).To(ConsistOf("dev-lb"))
		})
	}
}

func TestABootstrapSecretMayComeLate(t *testing.T) {
	w := newWorld(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0", func(m machine) { m.secret.Name = "other" })
	w.Eventually(w.ready(m.docker)).Should(HavePrefix("False BootstrapDataMissing: Create Secret dev-0"))
	w.create(&corev1.Secret{ObjectMeta: w.meta("dev-0"), Data: m.secret.Data})
	w.awaitReady(m.docker)
}

func TestAClusterPastTheLimitGetsNoContainers(t *testing.T) {
	t.Parallel()
	w := newNamespace(t)
	m := w.addMachine(w.addCluster("dev"), "dev-0")
	for i := range infrav1.MaxNodes * 5 / 4 {
		extra := &infrav1.DockerMachine{ObjectMeta: w.meta(fmt.Sprint("extra-", i))}
		extra.Labels = m.docker.Labels
		w.create(extra)
	}
	w.start().Eventually(w.ready(m.docker)).Should(MatchRegexp("^False TooManyMachines.*250"))
	w.Expect(w.containers()).To(ConsistOf("dev-lb"))
}

func TestContainersNameTheirManagementClusterExceptDuringAMove(t *testing.T) {
	w := newWorld(t)
	c := w.addCluster("dev")
	w.awaitReady(w.addMachine(c, "dev-0").docker)
	signatures := func() []string {
		return []string{w.file("dev-lb", identity.SignaturePath)(), w.file("dev-0", identity.SignaturePath)()}
	}
	ours := signatures()[0]
	w.Expect(signatures()).To(HaveEach(And(Equal(ours), HaveLen(12))))

	w.Expect(w.patch(c.core, `{"spec":{"paused":true}}`)).To(Succeed())
	w.Eventually(signatures).Should(HaveEach(""))
	w.Expect(w.patch(c.core, `{"spec":{"paused":false}}`)).To(Succeed())
	w.Eventually(signatures).Should(HaveEach(ours))
}
