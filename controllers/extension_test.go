package controllers_test

import (
	"testing"

	. "github.com/onsi/gomega"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capdock/capdock/internal/inplace"
)

func TestOurExtensionGivesWayToAnother(t *testing.T) {
	t.Parallel()
	w := newNamespace(t)
	w.extend = func(mgr ctrl.Manager) error { return inplace.Register(mgr, "elsewhere") }
	w.start()
	ours := &runtimev1.ExtensionConfig{Name: inplace.ExtensionName}
	w.Eventually(w.refresh).WithArguments(ours).Should(Succeed())
	w.Expect(ours.Spec.ClientConfig.Service.Namespace).To(Equal("elsewhere"))

	other := &runtimev1.ExtensionConfig{Name: "other", Spec: ours.Spec}
	w.create(other)
	other.Status.Handlers = []runtimev1.ExtensionHandler{{Name: "update", RequestHook: runtimev1.GroupVersionHook{APIVersion: "v1alpha1", Hook: "UpdateMachine"}}}
	w.Expect(api.Status().Update(w.ctx, other)).To(Succeed())
	w.awaitGone(ours)

	w.delete(other)
	w.Eventually(w.refresh).WithArguments(ours).Should(Succeed())

	w.stop()
	t.Run("it is removed when in-place updates are turned off", func(t *testing.T) { testExtensionIsRemoved(t, ours) })
}

func testExtensionIsRemoved(t *testing.T, config *runtimev1.ExtensionConfig) {
	t.Helper()
	w := newNamespace(t)
	w.extend = func(mgr ctrl.Manager) error { return inplace.Unregister(mgr, "of-another-provider") }
	w.start()
	w.Consistently(w.refresh).WithArguments(config).Should(Succeed())
	w.stop()
	w.extend = func(mgr ctrl.Manager) error {
		return inplace.Unregister(mgr, config.Spec.ClientConfig.Service.Namespace)
	}
	w.start().awaitGone(config)
}
