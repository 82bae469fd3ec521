package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"

	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capdock/capdock/pkg/container"
)

// DefaultServiceCIDR is kubeadm's, for a Cluster that names none.
var DefaultServiceCIDR = netip.MustParsePrefix("10.96.0.0/12")

// ClusterCIDRs are those in a Cluster's spec.clusterNetwork. Its methods' errors begin with the field's path.
type ClusterCIDRs struct{ Pods, Services []string }

type fieldCIDR struct {
	field  string
	prefix netip.Prefix
}

func (c fieldCIDR) String() string { return fmt.Sprintf("%s (%s)", c.field, c.prefix) }

func parseCIDRs(name string, blocks []string) ([]fieldCIDR, error) {
	var cidrs []fieldCIDR
	for index, block := range blocks {
		field := fmt.Sprintf("spec.clusterNetwork.%s.cidrBlocks[%d]", name, index)
		prefix, err := netip.ParsePrefix(block)
		if err != nil {
			return nil, fmt.Errorf("%s (%q) is not a CIDR such as 10.244.0.0/16", field, block)
		}
		cidrs = append(cidrs, fieldCIDR{field, prefix})
	}
	return cidrs, nil
}

func (c ClusterCIDRs) parse() (pods, services []fieldCIDR, err error) {
	if pods, err = parseCIDRs("pods", c.Pods); err != nil {
		return nil, nil, err
	}
	services, err = parseCIDRs("services", c.Services)
	return pods, services, err
}

// Validate returns an error if a CIDR is malformed, or if pods and Services overlap.
func (c ClusterCIDRs) Validate() error {
	pods, services, err := c.parse()
	for _, pod := range pods {
		for _, service := range services {
			if pod.prefix.Overlaps(service.prefix) {
				return fmt.Errorf("%s overlaps %s; change one of them", pod, service)
			}
		}
	}
	return err
}

// CheckOverlap returns an error if a CIDR overlaps a subnet of the Docker network.
func (c ClusterCIDRs) CheckOverlap(network container.Network) error {
	pods, services, err := c.parse()
	if len(services) == 0 {
		services = []fieldCIDR{{"default spec.clusterNetwork.services", DefaultServiceCIDR}}
	}
	for _, cidr := range append(pods, services...) {
		for _, subnet := range []netip.Prefix{network.Subnet, network.Subnet6} {
			if cidr.prefix.Overlaps(subnet) {
				return fmt.Errorf("%s overlaps subnet %s of Docker network %q; choose a CIDR outside it", cidr, subnet, network.Name)
			}
		}
	}
	return err
}

// CheckNodeCount returns an error if a pod CIDR cannot be divided among nodeCount nodes. controllerManagerArgs are
// the extra arguments of kube-controller-manager, which can change the size of each node's CIDR.
func (c ClusterCIDRs) CheckNodeCount(nodeCount int, controllerManagerArgs map[string]string) error {
	pods, _, err := c.parse()
	for _, cidr := range pods {
		nodeBits, flag := 24, "node-cidr-mask-size-ipv4"
		if cidr.prefix.Addr().Is6() {
			nodeBits, flag = 64, "node-cidr-mask-size-ipv6"
		}
		if bits, err := strconv.Atoi(cmp.Or(controllerManagerArgs[flag], controllerManagerArgs["node-cidr-mask-size"])); err == nil {
			nodeBits = bits
		}
		capacity := 0
		if spareBits := nodeBits - cidr.prefix.Bits(); spareBits >= 0 {
			capacity = 1 << min(spareBits, 30)
		}
		if nodeCount > capacity {
			return fmt.Errorf("%s has capacity for %d of the %d nodes, at a /%d each; use a larger CIDR or fewer nodes",
				cidr, capacity, nodeCount, nodeBits)
		}
	}
	return err
}

// GetControllerManagerArgs returns the extra arguments of kube-controller-manager, for CheckNodeCount.
func GetControllerManagerArgs(config bootstrapv1.KubeadmConfigSpec) map[string]string {
	args := map[string]string{}
	for _, arg := range config.ClusterConfiguration.ControllerManager.ExtraArgs {
		args[arg.Name] = ptr.Deref(arg.Value, "")
	}
	return args
}
