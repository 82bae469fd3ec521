package manager

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestClusterThatTakesAnothersNameIsRefusedOnce(t *testing.T) {
	filter := forgettingNamesakes(func(cluster *clusterv1.Cluster) bool { return cluster.Name != "foreign" })
	passes := func(name string, uid types.UID) bool {
		return filter(&clusterv1.Cluster{Name: name, UID: uid})
	}
	NewWithT(t).Expect([]bool{passes("dev", "a"), passes("other", "b"), passes("dev", "a"), passes("dev", "c"), passes("dev", "c"), passes("foreign", "d")}).
		To(HaveExactElements(true, true, true, false, true, false))
}
