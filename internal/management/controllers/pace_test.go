package controllers

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capicontroller "sigs.k8s.io/cluster-api/util/controller"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capdock/capdock/internal/management/kinds"
)

func TestBriskControllerKeepsThePausesThatItAsksFor(t *testing.T) {
	g := NewWithT(t)
	mgr, err := ctrl.NewManager(&rest.Config{}, ctrl.Options{Scheme: kinds.Scheme(), Controller: config.Controller{SkipNameValidation: new(true)}})
	g.Expect(err).NotTo(HaveOccurred())
	soon := reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{RequeueAfter: 1}, nil })
	built, err := capicontroller.NewControllerManagedBy(briskManager{Manager: mgr}, logr.Discard()).For(&clusterv1.Cluster{}).Build(t.Context(), soon)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(built.Reconcile(t.Context(), ctrl.Request{})).To(HaveField("RequeueAfter", BeNumerically("<=", reconcileInterval)))
	built.DeferNextReconcile(ctrl.Request{}, time.Now().Add(time.Hour))
	g.Expect(built.Reconcile(t.Context(), ctrl.Request{})).To(HaveField("RequeueAfter", BeNumerically(">", time.Minute)))

	other := ctrl.NewControllerManagedBy(briskManager{Manager: mgr}).For(&clusterv1.Machine{})
	g.Expect(other.Complete(soon)).To(MatchError(ContainSubstring("interval elsewhere")))
}
