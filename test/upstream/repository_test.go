//go:build e2e

package upstream

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
)

// The specs take only templates from the repository, so its version need not be the installed one.
const repositoryVersion = "v0.0.0"

func clusterctlConfig() string { return filepath.Join(artifacts(), "clusterctl.yaml") }

// writeRepository makes a clusterctl repository of the shipped templates and those in testdata,
// where a folder is a kustomization that gives the template of its name.
func writeRepository() {
	release := filepath.Join(artifacts(), "infrastructure-docker", repositoryVersion)
	Expect(os.CopyFS(release, os.DirFS(inCheckout("templates")))).To(Succeed())

	testdata := inCheckout("test/upstream/testdata")
	entries, err := os.ReadDir(testdata)
	Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		name, source := entry.Name(), filepath.Join(testdata, entry.Name())
		var template []byte
		if entry.IsDir() {
			name += ".yaml"
			template = run(inCheckout("bin/kustomize"), "build", "--load-restrictor", "LoadRestrictionsNone", source)
		} else {
			template, err = os.ReadFile(source)
			Expect(err).NotTo(HaveOccurred())
		}
		Expect(os.WriteFile(filepath.Join(release, name), template, 0o644)).To(Succeed())
	}

	providers := fmt.Appendf(nil, "providers: [{name: docker, type: InfrastructureProvider, url: %q}]\n", filepath.Join(release, "components.yaml"))
	Expect(os.WriteFile(clusterctlConfig(), providers, 0o644)).To(Succeed())
}
