package controllers_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

const managementNetwork = "kind"

// world is one test's namespace, engine and manager. The test plays Cluster API's core.
type world struct {
	*WithT
	t         testing.TB
	ctx       context.Context
	namespace string
	engine    *fake.Engine
	options   controllers.Options
	// extend, if set, adds to the manager.
	extend func(ctrl.Manager) error
	// transport, if set, is around its requests.
	transport transport.WrapperFunc
	stop      func()
	// writes counts the requests of the provider that would change something.
	writes atomic.Int64
}

// newNamespace returns a world with no manager running.
func newNamespace(t testing.TB) *world {
	t.Helper()
	w := &world{WithT: NewWithT(t), t: t, ctx: t.Context(), engine: fake.New(loadbalancer.DefaultImage, "kindest/node:v1.34.3", brokenImage)}
	w.engine.Program = software
	namespace := &corev1.Namespace{GenerateName: "test-"}
	w.Expect(api.Create(w.ctx, namespace)).To(Succeed())
	w.namespace, w.options.Namespace = namespace.Name, namespace.Name
	return w
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return newNamespace(t).start()
}

func (w *world) start() *world {
	ctx, cancel := context.WithCancel(w.ctx)
	options, config := w.options, rest.CopyConfig(asProvider)
	options.Engine = cmp.Or(options.Engine, container.Engine(w.engine))
	config.Wrap(w.transport)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				w.writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	mgr, err := newManager(ctx, config, idleServer{webhook.NewServer(webhook.Options{})}, options)
	w.Expect(err).NotTo(HaveOccurred())
	if w.extend != nil {
		w.Expect(w.extend(mgr)).To(Succeed())
	}
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			w.t.Errorf("the manager ended with %v\n%s", err, &stacks)
		}
	})
	w.t.Cleanup(w.stop)
	return w
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name, Labels: map[string]string{}, Annotations: map[string]string{}}
}

func (w *world) create(objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		w.Expect(api.Create(w.ctx, object)).To(Succeed())
	}
}

func (w *world) delete(objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		w.Expect(api.Delete(w.ctx, object)).To(Succeed())
	}
}

func (w *world) patch(object client.Object, patch string) error {
	return api.Patch(w.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (w *world) refresh(object client.Object) error {
	return api.Get(w.ctx, client.ObjectKeyFromObject(object), object)
}

func (w *world) awaitGone(objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		w.Eventually(w.refresh).WithArguments(object).Should(Satisfy(apierrors.IsNotFound))
	}
}

type withConditions interface {
	client.Object
	conditions.Getter
}

// condition refreshes the object and reads a condition as "Status Reason: message".
func (w *world) condition(object withConditions, conditionType string) func() string {
	return func() string {
		if err := w.refresh(object); err != nil {
			return err.Error()
		}
		if c := conditions.Get(object, conditionType); c != nil {
			return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
		}
		return ""
	}
}

func (w *world) setCondition(m *clusterv1.Machine, conditionType string, status metav1.ConditionStatus) error {
	if err := w.refresh(m); err != nil {
		return err
	}
	conditions.Set(m, metav1.Condition{Type: conditionType, Status: status, Reason: "Test"})
	return api.Status().Update(w.ctx, m)
}

func (w *world) ready(object withConditions) func() string {
	return w.condition(object, clusterv1.ReadyCondition)
}

// awaitReady also waits for the rest of the status, which is written after the conditions.
func (w *world) awaitReady(objects ...withConditions) {
	w.t.Helper()
	for _, object := range objects {
		w.Eventually(func(g Gomega) {
			g.Expect(w.ready(object)()).To(HavePrefix("True"))
			g.Expect(object).To(HaveField("Status.Initialization.Provisioned", true))
		}).Should(Succeed())
	}
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

type cluster struct {
	core   *clusterv1.Cluster
	docker *infrav1.DockerCluster
}

func (w *world) addCluster(name string, edits ...func(cluster)) cluster {
	w.t.Helper()
	c := cluster{&clusterv1.Cluster{ObjectMeta: w.meta(name)}, &infrav1.DockerCluster{ObjectMeta: w.meta(name)}}
	c.core.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "DockerCluster", Name: name}
	for _, edit := range edits {
		edit(c)
	}
	w.create(c.core)
	c.docker.OwnerReferences = ownedBy(c.core, "Cluster")
	w.create(c.docker)
	return c
}

func withKubeadmControlPlane(c cluster) {
	c.core.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: c.core.Name}
}

// connect makes the test's API server the workload cluster too.
func (w *world) connect(c cluster) {
	w.t.Helper()
	w.create(&corev1.Secret{ObjectMeta: w.meta(c.core.Name + "-kubeconfig"), Data: map[string][]byte{"value": environment.KubeConfig}})
	c.core.Status.Initialization.InfrastructureProvisioned = new(true)
	w.Expect(api.Status().Update(w.ctx, c.core)).To(Succeed())
}

type machine struct {
	core   *clusterv1.Machine
	docker *infrav1.DockerMachine
	secret *corev1.Secret
}

func controlPlane(m machine) { m.core.Labels[clusterv1.MachineControlPlaneLabel] = "" }

func withoutData(m machine) {
	m.core.Spec.Bootstrap = clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: "example.com", Kind: "Config", Name: "later"}}
}

func withData(data string) func(machine) {
	return func(m machine) { m.secret.StringData["value"] = data }
}

var held = withData("runcmd: [" + holdBootstrap + "]")

func (w *world) addMachine(c cluster, name string, edits ...func(machine)) machine {
	w.t.Helper()
	m := machine{
		&clusterv1.Machine{ObjectMeta: w.meta(name)}, &infrav1.DockerMachine{ObjectMeta: w.meta(name)},
		&corev1.Secret{ObjectMeta: w.meta(name), StringData: map[string]string{"value": "runcmd: [kubeadm join]"}},
	}
	m.core.Spec = clusterv1.MachineSpec{
		ClusterName: c.core.Name, Version: "v1.34.3", Bootstrap: clusterv1.Bootstrap{DataSecretName: &name},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "DockerMachine", Name: name},
	}
	m.core.Labels[clusterv1.ClusterNameLabel], m.docker.Labels[clusterv1.ClusterNameLabel] = c.core.Name, c.core.Name
	for _, edit := range edits {
		edit(m)
	}
	w.create(m.secret, m.core)
	m.docker.OwnerReferences = ownedBy(m.core, "Machine")
	w.create(m.docker)
	return m
}

func (w *world) containers() []string {
	all, err := w.engine.List(w.ctx, nil)
	w.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
	}
	return names
}

// container returns a copy, without the insides.
func (w *world) container(name string) (found container.Container, spec container.Spec) {
	w.t.Helper()
	w.Expect(w.engine.Inside(name, func(c *fake.Container) { found, spec = c.Container, c.Spec })).To(BeTrue(), "no container %s", name)
	return found, spec
}

func (w *world) file(name, path string) func() string {
	return func() (content string) {
		w.engine.Inside(name, func(c *fake.Container) { content = string(c.Files[path]) })
		return content
	}
}
