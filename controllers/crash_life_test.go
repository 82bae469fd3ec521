package controllers_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// life is a cluster that is made, updated and deleted while a saboteur is at work.
type life struct {
	*world
	// real is the engine as the test sees it, past the saboteur.
	real container.Engine
	// upgradeTo is empty for nodes that run no Kubernetes.
	version, upgradeTo, preload string

	saboteur saboteur
	killed   chan struct{}
	// deliveries counts the times that a node was given bootstrap data.
	deliveries atomic.Int32

	cluster cluster
	member  machine
	config  *bootstrapv1.KubeadmConfig
	nodeID  string
}

var stages = []struct {
	name string
	run  func(*life)
}{{"create", (*life).createStage}, {"update", (*life).updateStage}, {"delete", (*life).deleteStage}}

type stageResult struct {
	calls  map[string]int
	struck bool
}

func (l *life) live(faults []fault) (results []stageResult) {
	l.killed = make(chan struct{}, 1)
	for i, stage := range stages {
		l.saboteur.arm(faults[i])
		stage.run(l)
		calls, struck := l.saboteur.arm(fault{})
		results = append(results, stageResult{calls, struck})
	}
	return results
}

// startManager starts one that can be killed. From then on it reaches neither Docker nor the API server, not even to clean up.
func (l *life) startManager() {
	dead := new(atomic.Bool)
	l.saboteur.kill = func() {
		dead.Store(true)
		l.killed <- struct{}{}
	}
	l.options.Engine = container.Intercept(deliveryCounter{l.real, &l.deliveries}, func(ctx context.Context, method string, call func(context.Context) error) error {
		if dead.Load() {
			return errKilled
		}
		return l.saboteur.around(ctx, method, call)
	})
	l.transport = func(next http.RoundTripper) http.RoundTripper {
		return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			if dead.Load() && request.Method != http.MethodGet {
				return nil, errKilled
			}
			return next.RoundTrip(request)
		})
	}
	l.start()
}

type deliveryCounter struct {
	container.Engine
	count *atomic.Int32
}

func (d deliveryCounter) WriteFiles(ctx context.Context, id string, files ...container.File) error {
	err := d.Engine.WriteFiles(ctx, id, files...)
	if err == nil && strings.HasSuffix(files[len(files)-1].Path, "/delivered") {
		d.count.Add(1)
	}
	return err
}

// await shows every version of the object to done, and replaces a manager that is killed meanwhile.
func (l *life) await(object withConditions, done func(gone bool) bool) {
	l.t.Helper()
	var list client.ObjectList = &infrav1.DockerClusterList{}
	if object == l.member.docker {
		list = &infrav1.DockerMachineList{}
	}
	watcher, err := api.Watch(l.ctx, list, client.InNamespace(l.namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: object.GetResourceVersion()}})
	l.Expect(err).NotTo(HaveOccurred())
	defer watcher.Stop()
	for timeout := time.After(3 * time.Minute); ; {
		select {
		case <-l.killed:
			l.stop()
			l.startManager()
		case change := <-watcher.ResultChan():
			l.Expect(change.Object).To(BeAssignableToTypeOf(object))
			reflect.ValueOf(object).Elem().Set(reflect.ValueOf(change.Object).Elem())
			if done(change.Type == watch.Deleted) {
				return
			}
		case <-timeout:
			l.t.Fatalf("%s did not converge: %s", object.GetName(), l.ready(object)())
		}
	}
}

func isReady(object withConditions) bool {
	ready := conditions.Get(object, clusterv1.ReadyCondition)
	return conditions.IsTrue(object, clusterv1.ReadyCondition) && ready.ObservedGeneration == object.GetGeneration()
}

func (l *life) ours(role string) []container.Container {
	found, err := l.real.List(l.ctx, container.Labels{identity.NamespaceLabel: l.namespace, identity.RoleLabel: role})
	l.Expect(err).NotTo(HaveOccurred())
	return found
}

// expectOneNode checks that the node runs, has bootstrapped once, and is the only one that there has ever been.
func (l *life) expectOneNode() node.Status {
	l.t.Helper()
	nodes := l.ours(identity.ControlPlane)
	l.Expect(nodes).To(ConsistOf(HaveField("State", container.Running)))
	l.nodeID = cmp.Or(l.nodeID, nodes[0].ID)
	l.Expect(nodes[0].ID).To(Equal(l.nodeID))
	status, err := node.Node{Engine: l.real, ID: l.nodeID}.Status(l.ctx)
	l.Expect(status.Succeeded, err).To(BeTrue(), "Ready came before the bootstrap's end")
	l.Expect(l.deliveries.Load()).To(BeEquivalentTo(1))
	return status
}

func (l *life) haproxyConfig() string {
	l.t.Helper()
	haproxies := l.ours(identity.LoadBalancer)
	l.Expect(haproxies).To(HaveLen(1))
	files, err := l.real.ReadFiles(l.ctx, haproxies[0].ID, path.Dir(haproxyConfig))
	l.Expect(err).NotTo(HaveOccurred())
	return string(files["haproxy.cfg.loaded"])
}

func (l *life) createStage() {
	l.startManager()
	l.config = &bootstrapv1.KubeadmConfig{ObjectMeta: l.meta("dev-0")}
	l.config.Spec.Files = []bootstrapv1.File{{Path: "/etc/added", Content: "new"}}
	l.create(l.config)
	l.cluster = l.addCluster("dev")
	l.member = l.addMachine(l.cluster, "dev-0", controlPlane, withData("{write_files: [{path: /etc/dropped}], runcmd: [date]}"), func(m machine) {
		m.core.Spec.Version = l.version
		m.core.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: l.config.Name}
	})
	l.await(l.member.docker, func(bool) bool {
		if conditions.IsTrue(l.member.docker, clusterv1.ReadyCondition) {
			l.expectOneNode()
			l.Expect(l.haproxyConfig()).To(ContainSubstring("server dev-0 "))
		}
		return isReady(l.member.docker)
	})
	l.await(l.cluster.docker, func(bool) bool { return isReady(l.cluster.docker) })
}

func (l *life) updateStage() {
	upgrade := ""
	if l.upgradeTo != "" {
		upgrade = `,"versionUpgrade":"InPlace"`
	}
	l.Expect(l.patch(l.member.docker, fmt.Sprintf(`{"metadata":{"annotations":{%q:""}},"spec":{"resources":{"memory":"1Gi"},"preLoadImages":[%q]%s}}`,
		clusterv1.UpdateInProgressAnnotation, l.preload, upgrade))).To(Succeed())
	l.Expect(l.patch(l.member.core, fmt.Sprintf(`{"metadata":{"annotations":{%q:"UpdateMachine"}},"spec":{"version":%q}}`,
		runtimev1.PendingHooksAnnotation, cmp.Or(l.upgradeTo, l.version)))).To(Succeed())
	l.Expect(l.patch(l.cluster.docker, `{"spec":{"loadBalancer":{"additionalPorts":[9345]}}}`)).To(Succeed())

	l.await(l.member.docker, func(bool) bool {
		completed := l.member.docker.Status.CompletedUpdate != ""
		if completed || isReady(l.member.docker) {
			status := l.expectOneNode()
			l.Expect(status.HasLimits(container.Limits{MemoryBytes: 1 << 30})).To(BeTrue())
			l.Expect(status.Images).To(ConsistOf(l.preload))
			if completed {
				l.Expect(status.Files()).To(And(HaveLen(1), HaveKey("/etc/added")))
				l.Expect(status.UpgradedTo).To(HaveSuffix(l.upgradeTo))
			}
		}
		return completed && isReady(l.member.docker)
	})
	l.await(l.cluster.docker, func(bool) bool { return isReady(l.cluster.docker) })
	l.Expect(l.haproxyConfig()).To(And(ContainSubstring("server dev-0 "), ContainSubstring("bind :9345")))
}

func (l *life) deleteStage() {
	for _, object := range []withConditions{l.member.docker, l.cluster.docker} {
		l.delete(object)
		l.await(object, func(gone bool) bool { return gone })
	}
	l.stop()
	l.saboteur.late.Wait()
	l.Expect(l.ours("")).To(BeEmpty())
	l.Expect(l.real.Volumes(l.ctx, container.Labels{identity.NamespaceLabel: l.namespace})).To(BeEmpty())
	l.Expect((&network.Allocator{Engine: l.real}).Unused(l.ctx)).To(BeEmpty())
	l.Expect(l.deliveries.Load()).To(BeEquivalentTo(1))
}
