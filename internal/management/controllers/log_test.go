package controllers

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDifferencesAreNotLogged(t *testing.T) {
	var out strings.Builder
	logger := newLogger(&out)
	logger.WithValues("diff", "- content: hunter2").Info("Patching", "patch", `{"content":"hunter2"}`, "reason", "Machine a differs: hunter2")
	logger.Info("Waiting", "reason", "Booting")
	NewWithT(t).Expect(out.String()).To(And(ContainSubstring("Patching"), ContainSubstring("reason=Booting"), Not(ContainSubstring("hunter2"))))
}
