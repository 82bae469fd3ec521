package v1beta1

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/randfill"

	"github.com/capdock/capdock/api/v1beta2"
)

func TestConversionLosesNothing(t *testing.T) {
	bothWays(t, ClusterToHub, ClusterFromHub)
	bothWays(t, ClusterTemplateToHub, ClusterTemplateFromHub)
	bothWays(t, MachineToHub, MachineFromHub)
	bothWays(t, MachineTemplateToHub, MachineTemplateFromHub)
	bothWays(t, PoolToHub, PoolFromHub)
	bothWays(t, PoolTemplateToHub, PoolTemplateFromHub)
}

func bothWays[Spoke, Hub any](t *testing.T, toHub func(context.Context, *Spoke, *Hub) error, fromHub func(context.Context, *Hub, *Spoke) error) {
	t.Helper()
	roundTrip(t, toHub, fromHub)
	roundTrip(t, fromHub, toHub)
}

func roundTrip[A, B any](t *testing.T, there func(context.Context, *A, *B) error, back func(context.Context, *B, *A) error) {
	t.Helper()
	filler := randfill.NewWithSeed(1).NumElements(0, 3).Funcs(
		// The webhook sets this.
		func(*metav1.TypeMeta, randfill.Continue) {},
		// Stored domains are sorted and have distinct names.
		func(domains *[]clusterv1.FailureDomain, c randfill.Continue) {
			c.FillNoCustom(domains)
			slices.SortFunc(*domains, func(a, b clusterv1.FailureDomain) int { return cmp.Compare(a.Name, b.Name) })
			*domains = slices.CompactFunc(*domains, func(a, b clusterv1.FailureDomain) bool { return a.Name == b.Name })
		},
		// The controller sets these two together.
		func(status *v1beta2.DockerMachinePoolStatus, c randfill.Continue) {
			c.FillNoCustom(status)
			status.Ready = status.Initialization.Provisioned
		},
		// A wrapper with no conditions in it says nothing.
		func(status *v1beta2.ProvisioningStatus, c randfill.Continue) {
			c.FillNoCustom(status)
			status.SetV1Beta1Conditions(status.V1Beta1Conditions())
		},
	)
	for range 300 {
		original, between, result := new(A), new(B), new(A)
		filler.Fill(original)
		if err := cmp.Or(there(t.Context(), original, between), back(t.Context(), between, result)); err != nil {
			t.Fatal(err)
		}
		if !equality.Semantic.DeepEqual(original, result) {
			t.Fatalf("%T changed on its way through %T:\n%s", original, between, diff.Diff(original, result))
		}
	}
}
