package node

import (
	"context"
	_ "embed"
	"net/netip"
	"strings"
)

//go:embed probe.sh
var probeScript string

// PauseImage returns the name of an image that the node has, and that does nothing.
func (n Node) PauseImage(ctx context.Context) (string, error) {
	image, err := n.Exec(ctx, "sh", "-c", "ctr --namespace k8s.io images list --quiet | grep --max-count 1 /pause:")
	return strings.TrimSpace(image), err
}

// CheckFromPod tries DNS, a Service and other pods from the pod that has a container of that name.
func (n Node) CheckFromPod(ctx context.Context, container string, peers []string) error {
	for _, peer := range peers {
		if _, err := netip.ParseAddr(peer); err != nil {
			return err
		}
	}
	_, err := n.Exec(ctx, append([]string{"bash", "-c", probeScript, "bash", container}, peers...)...)
	return err
}
