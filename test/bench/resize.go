package main

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/noderefutil"
)

// Both ways of resizing change one worker at a time.
const oneAtATime = `{"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":0,"maxUnavailable":1}}}`

// runPods gives each worker two pods of a Deployment, which stop at once when asked.
func (h *host) runPods(ctx context.Context, s shape) error {
	const script = `bin/kubectl create deployment app --image registry.k8s.io/pause:3.10.1 --replicas "$0" && bin/kubectl rollout status deployment/app`
	return h.command(ctx, "", "sh", "-c", script, fmt.Sprint(2*s.workers))
}

// resize gives the workers a smaller template, and returns when all of them are Ready at that size.
func (h *host) resize(ctx context.Context, t trial) error {
	name, spec := h.cluster(0), "customImage: "+nodeImage+", resources: {cpu: 1, memory: 2Gi}"
	if t.action == replace {
		// A field that changes nothing here, but that only a new machine can take.
		spec += ", bootstrapTimeout: 6m"
	}
	if err := h.apply(ctx, fmt.Sprintf("kind: DockerMachineTemplate\napiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nmetadata: {name: %s-small}\nspec: {template: {spec: {%s}}}", name, spec)); err != nil {
		return err
	}
	workload, err := h.connect(ctx, name)
	if err != nil {
		return err
	}
	before, err := readyNodes(ctx, workload)
	if err != nil {
		return err
	}
	if err := h.kubectl(ctx, "", "patch", "machinedeployment", name+"-md", "--type=merge", "--patch",
		fmt.Sprintf(`{"spec":{"rollout":%s,"template":{"spec":{"infrastructureRef":{"name":"%s-small"}}}}}`, oneAtATime, name)); err != nil {
		return err
	}

	var kept []string
	if err := poll(ctx, func(ctx context.Context) error {
		workers, err := workload.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "!node-role.kubernetes.io/control-plane"})
		if err != nil {
			return err
		}
		kept = nil
		for _, worker := range workers.Items {
			if worker.Status.Allocatable.Memory().String() != "2Gi" || !noderefutil.IsNodeReady(&worker) || len(workers.Items) != t.shape.workers {
				return fmt.Errorf("%s is not Ready at its new size", worker.Name)
			}
			if _, old := before[worker.Name]; old {
				kept = append(kept, worker.Name)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	if len(kept) != map[action]int{resize: t.shape.workers}[t.action] {
		return fmt.Errorf("that was not a %s: it kept [%s]", t.action, strings.Join(kept, " "))
	}
	return nil
}
