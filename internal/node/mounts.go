package node

import (
	"path"
	"slices"
	"strings"
)

// stateDirectories hold sockets, locks, databases or keys of one node.
var stateDirectories = []string{
	"/var/lib/containerd", "/run/containerd", "/var/lib/kubelet", "/var/lib/kubelet/pki", "/var/lib/kubelet/pods",
	"/var/lib/etcd", "/etc/kubernetes", "/etc/kubernetes/pki", stateDirectory, agentDirectory,
}

// IsStateDirectory reports whether two nodes cannot work with the same writable directory mounted at containerPath.
func IsStateDirectory(containerPath string) bool {
	containerPath = path.Clean(containerPath)
	if rest, found := strings.CutPrefix(containerPath, "/var/run/"); found {
		containerPath = "/run/" + rest
	}
	return slices.Contains(stateDirectories, containerPath) ||
		strings.HasPrefix(containerPath, "/var/lib/containerd/") || strings.HasPrefix(containerPath, stateDirectory+"/")
}
