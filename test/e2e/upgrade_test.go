//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// writeThroughout writes through the load balancer, as any Go client would, for as long as action runs.
// It checks that no acknowledged write is lost, and returns the longest time between two of them.
func (c *cluster) writeThroughout(t *testing.T, action func()) (longestGap time.Duration) {
	t.Helper()
	g := NewWithT(t)
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	config.QPS, config.Timeout = -1, 30*time.Second
	configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")

	acknowledged, failed := sets.New[string](), 0
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		began := time.Now()
		for i, last := 0, began; ctx.Err() == nil; i++ {
			name := fmt.Sprint("write-", began.Unix(), "-", i)
			_, err := configMaps.Create(context.WithoutCancel(ctx), &corev1.ConfigMap{Name: name}, metav1.CreateOptions{})
			gap := time.Since(last)
			if longestGap = max(longestGap, gap); err != nil || gap > time.Second {
				t.Logf("%s: %s after the last write: %v", time.Now().Format(time.StampMilli), gap, err)
			}
			if err != nil {
				failed++
			} else {
				acknowledged, last = acknowledged.Insert(name), time.Now()
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
	action()
	stop()
	writer.Wait()

	t.Logf("%d writes acknowledged and %d failed; the longest gap was %s", len(acknowledged), failed, longestGap)
	g.Expect(len(acknowledged)).To(BeNumerically(">", 100))
	stored := strings.Fields(c.workload.value(t, "{.items[*].metadata.name}", "configmaps"))
	g.Expect(acknowledged.Delete(stored...)).To(BeEmpty())
	return longestGap
}

func (c *cluster) startOlder(t *testing.T, workers int, edit *strings.Replacer) {
	t.Helper()
	c.management.apply(t, edit.Replace(c.generate(t, 3, workers, "--flavor", "development", "--kubernetes-version", olderKubernetesVersion)))
	c.awaitNodes(t, 3+workers)
	c.awaitMachines(t, 3+workers)
}

func (c *cluster) awaitUpgrade(t *testing.T, nodes int) {
	t.Helper()
	g := NewWithT(t)
	g.Eventually(c.workload.get("{range .items[*]}{.status.nodeInfo.kubeletVersion},{end}", "nodes")).
		WithTimeout(15 * time.Minute).WithPolling(3 * time.Second).Should(Equal(strings.Repeat(kubernetesVersion+",", nodes)))
	c.awaitMachines(t, nodes)
	g.Eventually(c.workload.get("{.items[*].spec.containers[0].image}", "--namespace=kube-system", "pods")).
		Should(And(ContainSubstring("kube-apiserver:"+kubernetesVersion), Not(ContainSubstring(olderKubernetesVersion))))
}

func TestUpgradeByReplacement(t *testing.T) {
	onBothPlanes(t, func(t *testing.T, p plane) {
		g, c := NewWithT(t), p.newCluster(t, "renew")
		c.startOlder(t, 2, strings.NewReplacer())
		old := c.containers(t, "control-plane")
		g.Expect(c.writeThroughout(t, func() {
			c.set(t, "/spec/topology/version", `"`+kubernetesVersion+`"`)
			c.awaitUpgrade(t, 5)
		})).To(BeNumerically("<=", 2*time.Second))
		g.Expect(c.containers(t)).NotTo(ContainElement(BeElementOf(old)))
	})
}

func TestUpgradeInPlace(t *testing.T) {
	onBothPlanes(t, func(t *testing.T, p plane) {
		g, c := NewWithT(t), p.newCluster(t, "keep")
		c.startOlder(t, 1, strings.NewReplacer(
			"    variables:\n", "    variables:\n    - {name: versionUpgrade, value: InPlace}\n    - {name: controlPlaneMaxSurge, value: 0}\n"+
				"    - {name: nodeImageRepository, value: kindest/node}\n",
			"        name: md-0\n", "        name: md-0\n        rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}\n"))
		expectSteady := c.runSteadyPod(t, "--image", "registry.k8s.io/pause:3.10")
		started := c.starts(t)

		g.Expect(c.writeThroughout(t, func() {
			c.set(t, "/spec/topology/version", `"`+kubernetesVersion+`"`)
			g.Eventually(func() (logs string) {
				for _, member := range c.containers(t, "control-plane") {
					log, _ := inContainer(member, "cat /var/log/capdock/upgrade.log")()
					logs += log
				}
				return logs
			}).ShouldNot(BeEmpty())
			p.killManager(t)
			c.awaitUpgrade(t, 4)
		})).To(BeNumerically("<=", 10*time.Second), "etcd elects a leader when its own restarts")
		g.Expect(c.starts(t)).To(Equal(started))
		expectSteady(g)
	})
}
