package clusters

import (
	"context"
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// Workload connects to a cluster's own API server.
func (c *Client) Workload(ctx context.Context, cluster Cluster) (kubernetes.Interface, error) {
	kubeconfig, err := c.Kubeconfig(ctx, cluster)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Timeout = -1, 10*time.Second
	// A command that runs in a container has another loopback than the engine's host, and may reach the endpoint itself.
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		var dialer net.Dialer
		connection, err := dialer.DialContext(ctx, network, address)
		if errors.Is(err, syscall.ECONNREFUSED) && cluster.HostPort != 0 {
			return dialer.DialContext(ctx, network, cluster.endpoint)
		}
		return connection, err
	}
	return kubernetes.NewForConfig(config)
}

// HeardSince returns the Nodes whose kubelets have reported since then. After a restart, Ready alone may be from before it.
func HeardSince(ctx context.Context, workload kubernetes.Interface, since time.Time) (sets.Set[string], error) {
	leases, err := workload.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	nodes, err := workload.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	heard := sets.New[string]()
	for _, lease := range slices.DeleteFunc(leases.Items, func(l coordinationv1.Lease) bool {
		return l.Spec.RenewTime == nil || l.Spec.RenewTime.Time.Before(since)
	}) {
		heard.Insert(lease.Name)
	}
	for _, node := range nodes.Items {
		if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
		}) {
			heard.Delete(node.Name)
		}
	}
	return heard, nil
}
