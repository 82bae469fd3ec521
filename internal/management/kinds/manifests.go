// Package kinds is the API of a management cluster that has Cluster API, its kubeadm providers and
// this one: Go types, CRDs and webhooks. The embedded plane serves it, and "capdock plan" runs it in memory.
package kinds

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// FeatureGates are those that the embedded plane turns on.
const FeatureGates = "ClusterTopology=true,InPlaceUpdates=true,KubeadmBootstrapFormatIgnition=true,MachineTaintPropagation=true"

//go:embed api.yaml.gz
var compressed []byte

// Manifests returns the CRDs and webhook configurations, which hack/generate.sh writes from the Go types.
func Manifests() ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// Contracts are those that Cluster API accepts, newest first. Each is also the name of the API version that meets it.
var Contracts = []string{"v1beta2", "v1beta1"}

// ContractLabel is the label with which a CRD names its versions that meet a contract.
func ContractLabel(contract string) string { return clusterv1.GroupVersion.Group + "/" + contract }

// ContractLabels are those of each of these CRDs.
func ContractLabels() map[string]string {
	labels := map[string]string{}
	for _, contract := range Contracts {
		labels[ContractLabel(contract)] = contract
	}
	return labels
}
