// Package templates embeds the cluster templates that the capdock command uses.
package templates

import _ "embed"

var (
	// Class is the quick-start ClusterClass with its templates.
	//
	//go:embed clusterclass-quick-start.yaml
	Class []byte

	// ClusterOfClass is a Cluster of that class, with clusterctl's variables.
	//
	//go:embed cluster-template-development.yaml
	ClusterOfClass []byte
)

// ClusterWithRemediation is ClusterOfClass with health checks.
//
//go:embed cluster-template-remediation.yaml
var ClusterWithRemediation []byte
