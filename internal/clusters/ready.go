package clusters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/pkg/container"
)

// readyCheckTimeout bounds one CheckReady, so that a cluster that hangs does not block "status".
const readyCheckTimeout = 30 * time.Second

// CheckReady completes the state that Observe read from the management cluster by examining the cluster itself. It is
// the one definition of Ready: the cluster can run a pod, resolve a Service and bind a claim, as far as those features
// are enabled. It changes nothing in the cluster.
func (c *Client) CheckReady(ctx context.Context, cluster *Cluster, engine container.Engine) {
	if !cluster.IsSettled() && cluster.Reason != Stopped {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readyCheckTimeout)
	defer cancel()
	nodes, err := c.Nodes(ctx, *cluster, engine)
	if cluster.Reason == Stopped {
		cluster.markRunningNodes(nodes)
		return
	}
	check := &workloadCheck{cluster: *cluster, nodes: map[string]healthChecker{}}
	for _, machine := range cluster.Machines {
		index := slices.IndexFunc(nodes, func(n Container) bool { return n.Name == machine.Container && n.State == container.Running })
		if index < 0 {
			err = cmp.Or(err, fmt.Errorf("container %s is not running", machine.Container))
			break
		}
		check.nodes[machine.Node] = nodes[index].Node()
	}
	if err == nil {
		check.client, err = c.Workload(ctx, *cluster)
	}
	if err == nil {
		cluster.State, err = check.run(ctx)
	}
	if err != nil {
		cluster.State = waiting(ClusterUnreachable, "The cluster cannot be checked: %v", err)
	}
}

// markRunningNodes corrects the state of a stopped cluster after an interrupted "stop" or "start".
func (c *Cluster) markRunningNodes(nodes []Container) {
	runningCount := 0
	for index, machine := range c.Machines {
		if slices.ContainsFunc(nodes, func(n Container) bool { return n.Name == machine.Container && n.State == container.Running }) {
			c.Machines[index].State = State{Reason: "Running"}
			runningCount++
		}
	}
	if runningCount > 0 {
		c.Reason = PartlyStopped
		c.Message = fmt.Sprintf("%d of %d nodes are running, and the Cluster is paused; run %s or %s",
			runningCount, len(c.Machines), c.FormatCommand("start"), c.FormatCommand("stop"))
	}
}

func (f *family) addReadinessInputs(c *Cluster) {
	c.isInitialized, c.pendingAddon, c.usesKubeadm = f.wasInitialized(), getPendingAddon(f.addons), f.controlPlane != nil
	if c.usesKubeadm {
		config := f.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration
		for component, args := range map[string][]bootstrapv1.Arg{
			"kube-controller-manager": config.ControllerManager.ExtraArgs, "kube-scheduler": config.Scheduler.ExtraArgs,
		} {
			if !slices.ContainsFunc(args, func(arg bootstrapv1.Arg) bool {
				return strings.HasPrefix(arg.Name, "leader-elect") || arg.Name == "config"
			}) {
				c.leaderComponents = append(c.leaderComponents, component)
			}
		}
		slices.Sort(c.leaderComponents)
	}
	d := f.dockerCluster
	if d == nil || annotations.IsExternallyManaged(d) {
		return
	}
	getProblem := func(condition string) string {
		if conditions.IsTrue(d, condition) {
			return ""
		}
		return cmp.Or(conditions.GetMessage(d, condition), "Waiting for the DockerCluster's condition "+condition)
	}
	c.untaintControlPlane, c.storageProblem = d.Spec.UntaintControlPlane, getProblem(infrav1.StorageReadyCondition)
	c.hasUnreachableVolume = conditions.GetReason(d, infrav1.StorageReadyCondition) == infrav1.VolumeUnreachableReason
	if d.Spec.Network.Pods == infrav1.PodNetworkBuiltIn {
		c.podNetworkProblem = getProblem(infrav1.PodNetworkReadyCondition)
	}
}
