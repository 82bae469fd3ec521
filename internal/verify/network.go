package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/node"
)

const probeName = "capdock-verify"

// checkNetwork runs a pod on each node, and from within each tries DNS, a Service and all the others.
func (t *trial) checkNetwork(ctx context.Context) error {
	cluster, err := t.AwaitReady(ctx, t.key)
	if err != nil {
		return err
	}
	workload, err := t.Management.Workload(ctx, cluster)
	if err != nil {
		return err
	}
	nodeOf := func(machine clusters.Machine) node.Node { return node.Node{Engine: t.Engine, ID: machine.Container} }
	image, err := nodeOf(cluster.Machines[0]).PauseImage(ctx)
	if err != nil {
		return err
	}
	daemonSets := workload.AppsV1().DaemonSets(metav1.NamespaceDefault)
	if _, err := daemonSets.Create(ctx, probe(image), metav1.CreateOptions{}); err != nil {
		return err
	}

	var addresses []string
	err = wait.PollUntilContextCancel(ctx, 300*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		pods, err := workload.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: probeName, FieldSelector: "status.phase=Running"})
		if err != nil {
			return false, err
		}
		addresses = nil
		for _, pod := range pods.Items {
			addresses = append(addresses, pod.Status.PodIP)
		}
		return len(addresses) == len(cluster.Machines) && !slices.Contains(addresses, ""), nil
	})
	if err != nil {
		return fmt.Errorf("a pod runs on only %d of %d nodes: %w", len(addresses), len(cluster.Machines), err)
	}
	var group errgroup.Group
	for _, machine := range cluster.Machines {
		group.Go(func() error {
			if err := nodeOf(machine).CheckFromPod(ctx, probeName, addresses); err != nil {
				return fmt.Errorf("from a pod on %s: %w", machine.Node, err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), daemonSets.Delete(ctx, probeName, metav1.DeleteOptions{}))
}

// probe does nothing, and meets the strictest Pod Security Standard.
func probe(image string) *appsv1.DaemonSet {
	meta := metav1.ObjectMeta{Name: probeName, Labels: map[string]string{probeName: ""}}
	return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{Name: probeName, Image: image, SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(65535)), AllowPrivilegeEscalation: new(false),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}, SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			}}},
		}},
	}}
}
