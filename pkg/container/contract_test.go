package container_test

import (
	"context"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

// image needs only a shell. The fake plays the few commands that the contract runs in it.
const image = "kindest/node:v1.34.3"

func TestContractOfTheFake(t *testing.T) {
	engine := fake.New(image)
	engine.Program = func(c *fake.Container, event fake.Event) error {
		switch {
		case event.Method == "Start":
			c.Console = "started\n"
		case event.Method == "Signal":
			c.Console += "signalled\n"
		case event.Method == "Exec" && event.Command[0] == "false":
			return &container.ExitError{Command: "false", Code: 1}
		}
		return nil
	}
	testContract(t, engine)
}

// rig is a network, and a label for all that one case makes.
type rig struct {
	*WithT
	container.Engine
	ctx    context.Context
	name   string
	labels container.Labels
}

var subnet = netip.MustParsePrefix("203.0.113.0/24")

func (r *rig) spec(suffix string) container.Spec {
	return container.Spec{
		Name: r.name + suffix, Image: image, Labels: r.labels, Network: r.name, StopSignal: "SIGKILL",
		Command: []string{"sh", "-c", `trap "echo signalled" USR2; echo started; while true; do sleep 0.1; done`},
	}
}

func (r *rig) create(spec container.Spec) string {
	id, err := r.Create(r.ctx, spec)
	r.Expect(err).NotTo(HaveOccurred())
	return id
}

func (r *rig) run(spec container.Spec) string {
	id := r.create(spec)
	r.Expect(r.Start(r.ctx, id)).To(Succeed())
	r.awaitLine(id, container.SinceLastStart, "started", func() {})
	return id
}

func (r *rig) awaitLine(id string, from container.ConsoleStart, line string, cause func()) {
	console, err := r.Console(r.ctx, id, from)
	r.Expect(err).NotTo(HaveOccurred())
	defer console.Close()
	cause()
	r.Expect(container.AwaitLine(console, regexp.MustCompile(line))).To(Succeed())
}

func (r *rig) only() container.Container {
	found, err := r.List(r.ctx, r.labels)
	r.Expect(found, err).To(HaveLen(1))
	return found[0]
}

// testContract holds an engine to all that the provider assumes of one.
func testContract(t *testing.T, engine container.Engine) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			name := "capdock-contract-" + rand.String(6)
			r := &rig{NewWithT(t), container.WithDeadlines(engine), ctx, name, container.Labels{"capdock.io/test": name}}
			r.Expect(r.CreateNetwork(ctx, container.Network{Name: name, Labels: r.labels, Subnet: subnet})).To(Succeed())
			defer func() {
				r.Expect(container.RemoveAll(t.Context(), engine, r.labels)).To(Succeed())
				r.Expect(engine.RemoveNetwork(t.Context(), name)).To(Succeed())
			}()
			test(r)
		})
	}
}

var contract = map[string]func(*rig){
	"a pinned address is known in every state, and a port only while it runs": func(r *rig) {
		spec := r.spec("")
		spec.Address, spec.HostPorts = netip.MustParseAddr("203.0.113.130"), map[uint16]uint16{80: 19871}
		id := r.create(spec)
		expect := func(state container.State, ports int) {
			r.Eventually(r.only).Should(And(HaveField("ID", id), HaveField("Name", r.name), HaveField("Network", r.name),
				HaveField("State", state), HaveField("Address()", spec.Address), HaveField("HostPorts", HaveLen(ports))))
		}
		expect(container.Created, 0)
		r.Expect(r.Start(r.ctx, id)).To(Succeed())
		r.Expect(r.Start(r.ctx, id)).To(Succeed())
		expect(container.Running, 1)
		r.Expect(r.Stop(r.ctx, id, 0)).To(Succeed())
		expect(container.Exited, 0)
		r.Expect(r.ImageID(r.ctx, image)).To(Equal(r.only().ImageID))
	},
	"a selector needs every label, and an empty value matches any": func(r *rig) {
		r.create(r.spec(""))
		r.Expect(r.List(r.ctx, container.Labels{"capdock.io/test": ""})).To(ContainElement(HaveField("Name", r.name)))
		r.Expect(r.List(r.ctx, container.Labels{"capdock.io/test": r.name, "absent": ""})).To(BeEmpty())
	},
	"a name, a port and an address have one holder": func(r *rig) {
		first, samePort, sameAddress := r.spec("-a"), r.spec("-b"), r.spec("-c")
		first.HostPorts, first.Address = map[uint16]uint16{80: 19872}, netip.MustParseAddr("203.0.113.131")
		samePort.HostPorts, sameAddress.Address = first.HostPorts, first.Address
		holder := r.run(first)
		r.Expect(r.Create(r.ctx, first)).Error().To(MatchError(container.ErrNameTaken))
		r.Expect(r.CreateNetwork(r.ctx, container.Network{Name: r.name})).To(MatchError(container.ErrNameTaken))
		r.Expect(r.Start(r.ctx, r.create(sameAddress))).To(And(HaveOccurred(), Not(MatchError(container.ErrPortTaken))))
		second := r.create(samePort)
		r.Expect(r.Start(r.ctx, second)).To(MatchError(container.ErrPortTaken))
		r.Expect(r.List(r.ctx, r.labels)).To(ContainElement(And(HaveField("ID", second), HaveField("State", container.Created))))
		r.Expect(r.Remove(r.ctx, holder)).To(Succeed())
		r.Expect(r.Start(r.ctx, second)).To(Succeed())
	},
	"what is missing can be removed, and nothing else": func(r *rig) {
		const missing = "capdock-contract-missing"
		r.Expect([]error{r.Remove(r.ctx, missing), r.Stop(r.ctx, missing, 0), r.RemoveNetwork(r.ctx, missing)}).To(HaveEach(Succeed()))
		r.Expect(r.ReadFiles(r.ctx, missing, "/etc")).To(BeEmpty())
		noImage := r.spec("")
		noImage.Image = missing
		errorOf := func(_ any, err error) error { return err }
		r.Expect([]error{
			r.Start(r.ctx, missing), r.Signal(r.ctx, missing, "SIGUSR2"), r.WriteFiles(r.ctx, missing),
			r.RunTask(r.ctx, container.Task{Image: missing, Command: []string{"true"}}), errorOf(r.ImageTags(r.ctx, missing)),
			r.Limit(r.ctx, missing, container.Limits{}), errorOf(r.Exec(r.ctx, missing, nil, "true")), errorOf(r.Create(r.ctx, noImage)),
			errorOf(r.ImageID(r.ctx, missing)), errorOf(r.SaveImage(r.ctx, missing)), errorOf(r.Network(r.ctx, missing)), errorOf(r.Console(r.ctx, missing, container.SoFar)),
		}).To(HaveEach(MatchError(container.ErrNotFound)))
	},
	"files can be written before the first start, and read after a stop": func(r *rig) {
		id := r.create(r.spec(""))
		r.Expect(r.ReadFiles(r.ctx, id, "/new/folder")).To(BeEmpty())
		r.Expect(r.WriteFiles(r.ctx, id, container.File{Path: "/new/folder/a", Mode: 0o600, Content: []byte("one")})).To(Succeed())
		r.Expect([]error{r.Start(r.ctx, id), r.Stop(r.ctx, id, 0)}).To(HaveEach(Succeed()))
		r.Expect(r.ReadFiles(r.ctx, id, "/new/folder")).To(Equal(map[string][]byte{"a": []byte("one")}))
	},
	"commands and signals need it to run": func(r *rig) {
		id := r.run(r.spec(""))
		r.Expect(r.Exec(r.ctx, id, strings.NewReader("input"), "grep", "--quiet", "input")).To(BeEmpty())
		r.Expect(r.Exec(r.ctx, id, nil, "false")).Error().To(Equal(&container.ExitError{Command: "false", Code: 1}))
		r.awaitLine(id, container.FromNow, "signalled", func() { r.Expect(r.Signal(r.ctx, id, "SIGUSR2")).To(Succeed()) })
		r.Expect(r.Stop(r.ctx, id, 0)).To(Succeed())
		r.Expect(r.Exec(r.ctx, id, nil, "true")).Error().To(HaveOccurred())
		r.Expect(r.Signal(r.ctx, id, "SIGUSR2")).NotTo(Succeed())
	},
	"Exec does not return stderr as output": func(r *rig) {
		r.Expect(r.Exec(r.ctx, r.run(r.spec("")), nil, "sh", "-c", "echo warning >&2")).To(BeEmpty())
	},
	"a file from a previous run is not modified since the start": func(r *rig) {
		id := r.run(r.spec(""))
		r.Expect(r.IsModifiedSinceStart(r.ctx, id, "/marker")).To(BeFalse())
		r.Expect(r.WriteFiles(r.ctx, id, container.File{Path: "/marker", Mode: 0o600})).To(Succeed())
		r.Expect(r.IsModifiedSinceStart(r.ctx, id, "/marker")).To(BeTrue())
		// WriteFiles rounds the modification time to a second.
		time.Sleep(time.Second)
		r.Expect([]error{r.Stop(r.ctx, id, 0), r.Start(r.ctx, id)}).To(HaveEach(Succeed()))
		r.Expect(r.IsModifiedSinceStart(r.ctx, id, "/marker")).To(BeFalse())
	},
	"a mount's volume has its own labels, and a task shares it": func(r *rig) {
		labels := container.Labels{"capdock.io/test": r.name, "capdock.io/purpose": "shared"}
		spec := r.spec("")
		spec.Mounts = []container.Mount{{Source: r.name, Target: "/data", VolumeLabels: labels}}
		task := container.Task{
			Image: image, Mounts: spec.Mounts, Command: []string{"grep", "--quiet", "input"}, Stdin: strings.NewReader("input"),
		}
		r.Expect(r.RunTask(r.ctx, task)).To(Succeed())
		r.create(spec)
		r.Expect(r.only().Mounts).To(HaveKeyWithValue("/data", r.name))
		r.Expect(r.Volumes(r.ctx, r.labels)).To(ConsistOf(container.Volume{Name: r.name, Labels: labels}))
	},
	"a console ends with its container": func(r *rig) {
		id := r.run(r.spec(""))
		console, err := r.Console(r.ctx, id, container.SinceLastStart)
		r.Expect([]error{err, r.Stop(r.ctx, id, 0)}).To(HaveEach(Succeed()))
		defer console.Close()
		r.Expect(container.AwaitLine(console, regexp.MustCompile("never"))).To(MatchError(MatchRegexp(`(?s)the container stopped.*started`)))
	},
	"a named volume outlives its container, and a node's does not": func(r *rig) {
		spec := r.spec("")
		spec.System, spec.VarFiller, spec.Volumes = true, "/never-started", map[string]string{"/data": r.name}
		id := r.create(spec)
		r.Expect(r.RemoveVolumes(r.ctx, r.labels)).NotTo(Succeed())
		r.Expect(r.Volumes(r.ctx, r.labels)).To(HaveLen(2))
		r.Expect(r.Remove(r.ctx, id)).To(Succeed())
		r.Expect(r.Volumes(r.ctx, r.labels)).To(ConsistOf(container.Volume{Name: r.name, Labels: r.labels}))
	},
	"only a running container holds a network, and a stopped one does not survive its loss": func(r *rig) {
		id := r.run(r.spec(""))
		before, err := r.Network(r.ctx, r.name)
		r.Expect(before, err).To(And(HaveField("Subnet", subnet), HaveField("Labels", r.labels)))
		r.Expect(r.RemoveNetwork(r.ctx, r.name)).NotTo(Succeed())
		r.Expect([]error{r.Stop(r.ctx, id, 0), r.RemoveNetwork(r.ctx, r.name)}).To(HaveEach(Succeed()))
		r.Expect(r.Start(r.ctx, id)).NotTo(Succeed())
		r.Expect(r.CreateNetwork(r.ctx, container.Network{Name: r.name, Subnet: subnet})).To(Succeed())
		r.Expect(r.Network(r.ctx, r.name)).NotTo(HaveField("ID", before.ID))
	},
	"a container can join and leave a second network": func(r *rig) {
		second := r.name + "-second"
		r.Expect(r.CreateNetwork(r.ctx, container.Network{Name: second})).To(Succeed())
		defer func() { r.Expect(r.RemoveNetwork(r.ctx, second)).To(Succeed()) }()
		id := r.run(r.spec(""))
		r.Expect(r.Connect(r.ctx, id, second)).To(Succeed())
		r.Expect(r.only()).To(And(HaveField("Network", r.name), HaveField("Attachments", HaveKeyWithValue(second, Satisfy(netip.Addr.IsValid)))))
		r.Expect(r.Disconnect(r.ctx, id, second)).To(Succeed())
		r.Expect(r.only().Attachments).To(HaveLen(1))
	},
	"a limit may not pass the host's CPUs": func(r *rig) {
		id := r.run(r.spec(""))
		host, err := r.Host(r.ctx)
		r.Expect([]error{err, r.Limit(r.ctx, id, host.Allows(container.Limits{}))}).To(HaveEach(Succeed()))
		r.Expect(r.Limit(r.ctx, id, container.Limits{MilliCPUs: int64(host.CPUs+1) * 1000})).NotTo(Succeed())
	},
	"a change of state is reported with the container's labels": func(r *rig) {
		ctx, cancel := context.WithCancel(r.ctx)
		changes, ended := make(chan container.Labels, 1000), make(chan error, 1)
		go func() { ended <- r.Watch(ctx, r.labels, func(labels container.Labels) { changes <- labels }) }()
		// Nothing says when the stream has begun.
		r.Eventually(func() chan container.Labels {
			r.Expect(r.Remove(r.ctx, r.create(r.spec("")))).To(Succeed())
			return changes
		}, "10s").Should(Receive(HaveKeyWithValue("capdock.io/test", r.name)))
		cancel()
		r.Eventually(ended).Should(Receive(MatchError(context.Canceled)))
	},
}
