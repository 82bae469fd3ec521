package printable

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	g := NewWithT(t)
	const text = `café "fd00::/64" ✓ a\b`
	g.Expect(Quote(text)).To(Equal(text))
	g.Expect(Escape(text + "\n\tnext")).To(Equal(text + "\n\tnext"))
}

func TestNoTextIsInterpreted(t *testing.T) {
	fragments := rapid.SampledFrom([]string{"a", " ", "\n", "\r", "\t", ":", "::", "#", "##[", "\x1b", "\u009b", "\x9b", "\u202e"})
	rapid.Check(t, func(t *rapid.T) {
		g, text := NewWithT(t), strings.Join(rapid.SliceOf(fragments).Draw(t, "fragments"), "")
		isInterpreted := MatchRegexp("(?m)^\\s*::|##\\[|[\r\x1b\u009b\u202e\ufffd]")
		g.Expect(Escape(text)).NotTo(isInterpreted)
		g.Expect(Quote(text)).NotTo(Or(isInterpreted, ContainSubstring("\n")))
	})
}
