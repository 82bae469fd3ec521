package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

const (
	// quietTime is longer than a pool takes to see an edit to its bootstrap config.
	quietTime  = 12 * time.Second
	settleTime = 2 * time.Minute
)

var watchedKinds = map[schema.GroupVersion][]string{
	clusterv1.GroupVersion:      {"Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine"},
	controlplanev1.GroupVersion: {"KubeadmControlPlane"},
	bootstrapv1.GroupVersion:    {"KubeadmConfigTemplate"},
	infrav1.GroupVersion:        {"DockerCluster", "DockerMachineTemplate", "DockerMachine"},
}

// versions returns each object's resource version, by its kind and name.
func (t *trial) versions(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	for group, kinds := range watchedKinds {
		for _, kind := range kinds {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(group.WithKind(kind + "List"))
			if err := t.Management.List(ctx, list, client.InNamespace(t.key.Namespace)); err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				versions[kind+" "+item.Name] = item.ResourceVersion
			}
		}
	}
	return versions, nil
}

// awaitQuiet returns once nothing of the cluster has been written for a while.
func (t *trial) awaitQuiet(ctx context.Context) error {
	var last map[string]string
	var written []string
	var lastWrite time.Time
	err := wait.PollUntilContextTimeout(ctx, time.Second, settleTime, true, func(ctx context.Context) (bool, error) {
		now, err := t.versions(ctx)
		if err == nil && !maps.Equal(now, last) {
			written = slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(name string) bool { return now[name] == last[name] })
			last, lastWrite = now, time.Now()
		}
		return time.Since(lastWrite) > quietTime, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("after %s, these are still being written: %s. Look for a patch whose value differs each time", settleTime, strings.Join(written, ", "))
	}
	return err
}

// settle fails if a cluster that nobody has touched rolls out, or is written to without end.
func (t *trial) settle(ctx context.Context) error {
	before, err := Observe(ctx, t.Management, t.key)
	if err == nil {
		err = t.awaitQuiet(ctx)
	}
	if err != nil {
		return err
	}
	after, err := Observe(ctx, t.Management, t.key)
	if err != nil {
		return err
	}
	if !maps.Equal(before, after) {
		return fmt.Errorf("a rollout began by itself: the machines were %v, and are %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
	return nil
}
