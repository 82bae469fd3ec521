package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// appliedScripts maps container ids to the digest of the script that each has run. It only
// saves work: a node runs its script again at boot, and after a restart of ours, so do we.
type appliedScripts map[string][sha256.Size]byte

// podFamilies also returns the members that have a range of each.
func podFamilies(cluster *clusterv1.Cluster, members []member) (families []network.PodFamily, routed []member) {
	ranges, all := cluster.Spec.ClusterNetwork, familiesOf(cluster)
	for _, m := range members {
		if !slices.ContainsFunc(all, func(f family) bool {
			return !f.rangeIn(m.node.Spec.PodCIDRs).IsValid() || !f.rangeIn(ranges.Pods.CIDRBlocks).IsValid() || !f.addressOf(m.container.Container).IsValid()
		}) {
			routed = append(routed, m)
		}
	}
	for _, f := range all {
		pods := network.PodFamily{ClusterPods: f.rangeIn(ranges.Pods.CIDRBlocks), ClusterServices: cmp.Or(f.rangeIn(ranges.Services.CIDRBlocks), network.DefaultServiceCIDR)}
		for _, m := range routed {
			pods.Routes = append(pods.Routes, network.PodRoute{Pods: f.rangeIn(m.node.Spec.PodCIDRs), Node: f.addressOf(m.container.Container)})
		}
		families = append(families, pods)
	}
	return families, routed
}

// routePods gives each node routes to the pod ranges that Kubernetes has assigned, and the rules for its NetworkPolicies.
func (r *workloadReconciler) routePods(ctx context.Context, key client.ObjectKey, cluster *clusterv1.Cluster, members []member) error {
	families, routed := podFamilies(cluster, members)
	policies, err := r.readPolicyState(ctx, key, cluster)
	if err != nil {
		return err
	}
	stored, _ := r.appliedRoutes.Load(key)
	before, _ := stored.(appliedScripts)
	applied := appliedScripts{}
	results := make([]error, len(routed))
	// Nodes that are new go last, so that none turns Ready before the others can reach its pods.
	for _, isNew := range []bool{false, true} {
		var group errgroup.Group
		group.SetLimit(8)
		for i, m := range routed {
			previous, known := before[m.container.ID]
			if known == isNew || m.container.State != container.Running {
				continue
			}
			script := network.PodScript(families, policies.GetScript(m.node, m.container.Addresses()), m.container.Addresses()...)
			if applied[m.container.ID] = sha256.Sum256([]byte(script)); applied[m.container.ID] != previous {
				group.Go(func() error {
					results[i] = runPodScript(ctx, m.container, script)
					return nil
				})
			}
		}
		_ = group.Wait()
	}
	for i, err := range results {
		if err != nil {
			delete(applied, routed[i].container.ID)
		}
	}
	r.appliedRoutes.Store(key, applied)

	if err := errors.Join(results...); err != nil {
		return err
	}
	if len(routed) == 0 || len(routed) < len(members) {
		return waiting("WaitingForPodRanges", "Waiting for kube-controller-manager to give every Node a spec.podCIDR")
	}
	return nil
}

func runPodScript(ctx context.Context, c located, script string) error {
	// One stuck node must not keep the others from their routes for long.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	if err := (node.Node{Engine: c.engine, ID: c.ID}).RunNowAndAtBoot(ctx, "pod-network.sh", script); err != nil {
		return fmt.Errorf("routing pods on %s: %w", c.Name, err)
	}
	return nil
}
