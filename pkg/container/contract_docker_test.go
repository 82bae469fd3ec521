//go:build e2e

package container_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
)

func TestContractOfDocker(t *testing.T) {
	docker, err := container.NewDocker()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	testContract(t, docker)
}
