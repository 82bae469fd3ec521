package progress

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlainLinesAreOnlyChanges(t *testing.T) {
	var out strings.Builder
	d := New(&out)
	d.Fraction("image", "pulling", 1<<20, 2<<20)
	d.Fraction("image", "pulling", 2<<20, 2<<20)
	d.Set("image", Done, "pulled\nand more")
	d.Close()
	NewWithT(t).Expect(out.String()).To(MatchRegexp(`^ +[\d.]+s image: pulling\n +[\d.]+s image: pulled\n$`))
}

func TestLiveRowsFitTheTerminal(t *testing.T) {
	var out strings.Builder
	d := &Display{out: &out, size: func() (int, int) { return 30, 6 }}
	for i := range 20 {
		d.rows = append(d.rows, row{name: fmt.Sprint("node-", i), mark: map[bool]Mark{true: Done, false: Working}[i < 10], text: strings.Repeat("long ", 20)})
	}
	d.draw()
	lines := strings.Split(regexp.MustCompile(`\x1b\[\w`).ReplaceAllString(out.String(), ""), "\n")
	g := NewWithT(t)
	g.Expect(lines).To(And(HaveLen(6), HaveEach(MatchRegexp(`^.{0,29}$`))))
	g.Expect(lines[0]).To(HavePrefix("· node-10"), "what is under way is shown first")
}
