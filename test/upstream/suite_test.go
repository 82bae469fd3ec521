//go:build e2e

// Package upstream runs Cluster API's own e2e specs, unchanged, against this provider.
package upstream

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/test/e2e"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

var (
	checkout   = flag.String("checkout", "../..", "the root of this repository")
	kubeconfig = flag.String("management-kubeconfig", "bin/testbed.kubeconfig", "the management cluster's kubeconfig, from the checkout")

	management framework.ClusterProxy
)

var config = &clusterctl.E2EConfig{
	Variables: map[string]string{
		e2e.KubernetesVersion:            "v1.34.3",
		e2e.KubernetesVersionUpgradeFrom: "v1.33.4",
		e2e.KubernetesVersionUpgradeTo:   "v1.34.3",
	},
	// Any other wait has Gomega's default, which is set below.
	Intervals: map[string][]string{
		"default/wait-cluster":                  {"2m", "1s"},
		"node-drain/wait-deployment-available":  {"2m", "1s"},
		"node-drain/wait-machine-deleted":       {"3m", "1s"},
		"kcp-remediation/check-machines-stable": {"10s", "1s"},
	},
}

func TestUpstream(t *testing.T) {
	RegisterFailHandler(Fail)
	ctrl.SetLogger(GinkgoLogr)
	RunSpecs(t, "upstream")
}

var _ = SynchronizedBeforeSuite(func() {
	Expect(os.RemoveAll(artifacts())).To(Succeed())
	writeRepository()
}, func() {
	// Not sooner, since KCPAdoptionSpec sets its own defaults when it is declared.
	SetDefaultEventuallyTimeout(6 * time.Minute)
	SetDefaultEventuallyPollingInterval(time.Second)

	scheme := runtime.NewScheme()
	framework.TryAddDefaultSchemes(scheme)
	Expect(infrav1.AddToScheme(scheme)).To(Succeed())
	management = logsOnFailure{framework.NewClusterProxy("management", inCheckout(*kubeconfig), scheme,
		framework.WithMachineLogCollector(framework.DockerLogCollector{}))}
})

func inCheckout(path string) string {
	absolute, err := filepath.Abs(filepath.Join(*checkout, path))
	Expect(err).NotTo(HaveOccurred())
	return absolute
}

func artifacts() string { return inCheckout("bin/e2e-upstream") }

// with completes a spec's input. The inputs share these fields, but no type.
func with[Input any](input Input) func() Input {
	return func() Input {
		for name, value := range map[string]any{
			"E2EConfig":              config,
			"ClusterctlConfigPath":   clusterctlConfig(),
			"BootstrapClusterProxy":  management,
			"ArtifactFolder":         artifacts(),
			"InfrastructureProvider": new("docker:" + repositoryVersion),
		} {
			reflect.ValueOf(&input).Elem().FieldByName(name).Set(reflect.ValueOf(value))
		}
		return input
	}
}

// logsOnFailure spares a spec that has passed the time that collecting its nodes' logs takes.
type logsOnFailure struct{ framework.ClusterProxy }

func (p logsOnFailure) CollectWorkloadClusterLogs(ctx context.Context, namespace, name, outputPath string) {
	if CurrentSpecReport().Failed() {
		p.ClusterProxy.CollectWorkloadClusterLogs(ctx, namespace, name, outputPath)
	}
}
