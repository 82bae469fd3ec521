package verify

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/identity"
)

// set edits one field of the Cluster's topology, and waits for the result.
func (t *trial) set(ctx context.Context, path, value string) (clusters.Cluster, error) {
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/spec/topology/%s","value":%s}]`, path, value))
	if err := t.Management.Patch(ctx, &clusterv1.Cluster{Namespace: t.key.Namespace, Name: t.key.Name}, patch); err != nil {
		return clusters.Cluster{}, err
	}
	return t.AwaitReady(ctx, t.key)
}

func (t *trial) scale(ctx context.Context) error {
	cluster := &clusterv1.Cluster{}
	before, err := t.AwaitReady(ctx, t.key)
	if err == nil {
		err = t.Management.Get(ctx, t.key, cluster)
	}
	if err != nil {
		return err
	}
	var path string
	var replicas int32
	workers := cluster.Spec.Topology.Workers
	if i := slices.IndexFunc(workers.MachineDeployments, func(w clusterv1.MachineDeploymentTopology) bool { return w.Replicas != nil }); i >= 0 {
		path, replicas = fmt.Sprint("machineDeployments/", i), *workers.MachineDeployments[i].Replicas
	} else if i := slices.IndexFunc(workers.MachinePools, func(w clusterv1.MachinePoolTopology) bool { return w.Replicas != nil }); i >= 0 {
		path, replicas = fmt.Sprint("machinePools/", i), *workers.MachinePools[i].Replicas
	} else {
		return skip("the Cluster sets the replicas of no workers")
	}
	for _, extra := range []int32{1, 0} {
		after, err := t.set(ctx, "workers/"+path+"/replicas", fmt.Sprint(replicas+extra))
		if err != nil {
			return err
		}
		if want := len(before.Machines) + int(extra); len(after.Machines) != want {
			return fmt.Errorf("the cluster has %d machines rather than %d", len(after.Machines), want)
		}
	}
	return nil
}

func (t *trial) upgrade(ctx context.Context) error {
	if t.UpgradeTo == "" {
		return skip("--upgrade-to was not given")
	}
	before, err := t.AwaitReady(ctx, t.key)
	if err != nil {
		return err
	}
	if before.Version == t.UpgradeTo {
		return skip("the cluster is at " + t.UpgradeTo + " already")
	}
	after, err := t.set(ctx, "version", fmt.Sprintf("%q", t.UpgradeTo))
	if err != nil {
		return err
	}
	workload, err := t.Management.Workload(ctx, after)
	if err != nil {
		return err
	}
	for _, machine := range after.Machines {
		node, err := workload.CoreV1().Nodes().Get(ctx, machine.Node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// A worker may be waiting on OnDelete.
		if running := node.Status.NodeInfo.KubeletVersion; running != machine.Version || (running != t.UpgradeTo && machine.Role == identity.ControlPlane) {
			return fmt.Errorf("node %s runs %s; check that the class's image follows the version", node.Name, running)
		}
	}
	return nil
}
