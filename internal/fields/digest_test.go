package fields

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// Pools store a digest, so an encoder or a field that changed it would replace every member.
func TestStoredDigestsStayTheSame(t *testing.T) {
	settings := infrav1.NodeSettings{
		CustomImage:      "kindest/node:v1.34.3",
		PreLoadImages:    []string{"app"},
		Resources:        infrav1.Resources{Memory: new(resource.MustParse("2Gi"))},
		ExtraMounts:      []infrav1.Mount{{ContainerPath: "/data", HostPath: "/srv/r&d/é", ReadOnly: true}},
		PortMappings:     []infrav1.PortMapping{{ContainerPort: 80}},
		BootstrapTimeout: &metav1.Duration{Duration: 5 * time.Minute},
	}
	NewWithT(t).Expect(Digest(settings, infrav1.NodeSettings{}, "v1.34.3", []byte("data"))).To(Equal("01e621c791ff96c88ee39fda"))
}
