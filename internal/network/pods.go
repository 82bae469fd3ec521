package network

import (
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

//go:embed pods.sh
var podScript string

// PodRoute says which node a range of pod addresses is on.
type PodRoute struct {
	Pods netip.Prefix
	Node netip.Addr
}

// PodFamily is the pod network of one IP family.
type PodFamily struct {
	ClusterPods, ClusterServices netip.Prefix
	Routes                       []PodRoute
}

// PodScript returns a script that gives the node with those addresses its part of the pod network. It can be
// run again, and must be after each boot. policyScript is that of package netpolicy, which defines apply_policy.
func PodScript(families []PodFamily, policyScript string, addresses ...netip.Addr) string {
	script, last := podScript+policyScript, fmt.Sprint("write_cni_file ", addresses[0])
	for _, family := range families {
		var own netip.Prefix
		var routes []string
		for _, route := range family.Routes {
			if slices.Contains(addresses, route.Node) {
				own = route.Pods
			} else {
				routes = append(routes, fmt.Sprintf("%s via %s", route.Pods, route.Node))
			}
		}
		slices.Sort(routes)
		script += fmt.Sprintf("route_family %s %s %s '%s'\n", family.ClusterPods, family.ClusterServices, own, strings.Join(routes, "\n"))
		last += " " + own.String()
	}
	// Last, because the node turns Ready when this file appears.
	return script + "apply_policy\n" + last + "\n"
}
