package cli

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/progress"
	"github.com/capdock/capdock/pkg/container/fake"
)

func TestPull_DoesNotCacheFailure(t *testing.T) {
	g, engine := NewWithT(t), fake.New()
	s := &session{engine: engine, display: progress.New(io.Discard)}
	for range 2 {
		g.Expect(s.pull(t.Context(), "app:1")).To(MatchError(ContainSubstring("cannot be pulled")))
	}
	engine.AddImage("app:1")
	g.Expect(s.pull(t.Context(), "app:1")).To(Succeed())
}
