package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

// GetNetwork returns the Docker network that a new cluster will join. It is the zero Network if the cluster has
// containers already, or if the network is not known yet.
func (c Cluster) GetNetwork(ctx context.Context, engine container.Engine, isEmbedded bool) (container.Network, error) {
	name := getField[string](c.infrastructure, "spec.network.name")
	if c.infrastructure != nil && isEmbedded {
		hasIPv6 := strings.Contains(strings.Join(c.getCIDRs().Services, ""), ":")
		name = cmp.Or(name, map[bool]string{false: network.Own, true: network.OwnIPv6}[hasIPv6])
	}
	existing, err := engine.List(ctx, container.Labels{identity.NamespaceLabel: c.GetNamespace(), identity.ClusterLabel: c.GetName()})
	if name == "" || len(existing) > 0 || err != nil {
		return container.Network{}, err
	}
	found, err := engine.Network(ctx, name)
	if errors.Is(err, container.ErrNotFound) {
		return container.Network{}, nil
	}
	return found, err
}

// CheckOverlap returns an error if one of the cluster's CIDRs overlaps the Docker network.
func (c Cluster) CheckOverlap(dockerNetwork container.Network) error {
	if err := c.getCIDRs().CheckOverlap(dockerNetwork); err != nil {
		return fmt.Errorf("cluster %s: %w", c.GetName(), err)
	}
	return nil
}

// GetMountWarnings describes what Docker will create for a hostPath that does not exist.
func GetMountWarnings(ctx context.Context, engine container.Engine, objects []*unstructured.Unstructured) ([]string, error) {
	var hostPaths []string
	for _, object := range objects {
		for _, mount := range findMounts(object.Object) {
			hostPaths = append(hostPaths, mount.HostPath)
		}
	}
	if len(hostPaths) == 0 {
		return nil, nil
	}
	host, err := engine.Host(ctx)
	if err != nil {
		return nil, err
	}
	volumes, err := engine.Volumes(ctx, nil)
	if err != nil {
		return nil, err
	}
	var warnings []string
	for _, hostPath := range slices.Compact(slices.Sorted(slices.Values(hostPaths))) {
		switch _, err := os.Stat(hostPath); {
		case path.IsAbs(hostPath) && errors.Is(err, fs.ErrNotExist) && management.SharesKernel(host):
			warnings = append(warnings, fmt.Sprintf(`hostPath %q does not exist. Docker will create it as a directory owned by root, `+
				`which "capdock down" does not remove; create it first to choose its type and owner`, hostPath))
		// Admission rejects any other relative path.
		case !strings.Contains(hostPath, "/") && !slices.ContainsFunc(volumes, func(v container.Volume) bool { return v.Name == hostPath }):
			warnings = append(warnings, fmt.Sprintf(`hostPath %q is not absolute. Docker will create a volume of that name, `+
				`which "capdock down" does not remove; for a directory, give its absolute path`, hostPath))
		}
	}
	return warnings, nil
}
