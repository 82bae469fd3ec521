package clusters

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// SetStopped pauses a Cluster, so that nothing replaces its nodes while they are down, or undoes that.
func (c *Client) SetStopped(ctx context.Context, key client.ObjectKey, stopped bool) error {
	mark, paused := "null", "null"
	if stopped {
		mark, paused = `""`, "true"
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}},"spec":{"paused":%s}}`, infrav1.StoppedAnnotation, mark, paused)
	return c.Patch(ctx, &clusterv1.Cluster{Namespace: key.Namespace, Name: key.Name}, client.RawPatch(types.MergePatchType, patch))
}
