//go:build e2e

package controllers_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

// The nodes and haproxy are real. The bootstrap data is not kubeadm's, so there is no version to upgrade.
func TestCrashAnywhereInDocker(t *testing.T) {
	docker, err := container.NewDocker()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	crashAnywhere(t, 45, 1, func(t *testing.T) *life {
		w := newNamespace(t)
		t.Cleanup(func() {
			w.Expect(container.RemoveAll(context.WithoutCancel(w.ctx), docker, container.Labels{identity.NamespaceLabel: w.namespace})).To(Succeed())
		})
		return &life{world: w, real: docker, version: "v1.34.3", preload: loadbalancer.DefaultImage}
	})
}
