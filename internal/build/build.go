// Package build knows the versions of this program and of what is in it.
package build

import (
	"cmp"
	"runtime/debug"
)

// release is set at link time in a release.
var release string

// next is the version that "make release" gives by default.
const next = "v0.1.0"

// Version is the command's.
func Version() string { return cmp.Or(release, "development") }

// Provider is the version by which clusterctl knows the provider.
func Provider() string { return cmp.Or(release, next) }

// ClusterAPI is the version of the Cluster API within.
func ClusterAPI() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "sigs.k8s.io/cluster-api" {
				return module.Version
			}
		}
	}
	return "unknown"
}
