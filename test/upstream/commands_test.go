//go:build e2e

package upstream

import (
	"bytes"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// run returns a command's standard output, or fails the spec.
func run(name string, args ...string) []byte {
	GinkgoHelper()
	var stderr bytes.Buffer
	command := exec.Command(name, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", command, &stderr)
	return output
}
