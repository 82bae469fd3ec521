//go:build e2e

package upstream

import (
	. "github.com/onsi/ginkgo/v2"
)

const (
	// The kcp-remediation flavor names this network. Docker takes a container's default route from
	// the first of its networks by name, so one that sorts after "kind" leaves the test bed's alone.
	sharedNetwork = "upstream-specs"
	sharedSubnet  = "10.213.0.0/24"
	testbedNode   = "capdock-testbed-control-plane"
)

// shareNetworkWithTestbed lets a spec's nodes reach the management API by its node's name.
// They cannot join kind's network where Docker will not pin addresses on it.
func shareNetworkWithTestbed() {
	// An interrupted run may have left either step done.
	if len(run("docker", "network", "ls", "--quiet", "--filter", "name=^"+sharedNetwork+"$")) == 0 {
		run("docker", "network", "create", "--subnet", sharedSubnet, sharedNetwork)
	}
	DeferCleanup(func() { run("docker", "network", "rm", sharedNetwork) })
	if len(run("docker", "ps", "--quiet", "--filter", "name="+testbedNode, "--filter", "network="+sharedNetwork)) == 0 {
		run("docker", "network", "connect", sharedNetwork, testbedNode)
	}
	DeferCleanup(func() { run("docker", "network", "disconnect", sharedNetwork, testbedNode) })
}
