// Package progress shows what is under way: as live rows on a terminal, and as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/capdock/capdock/internal/printable"
)

// Mark is how a row stands.
type Mark string

// The values of Mark.
const (
	Working Mark = "·"
	Done    Mark = "✓"
	Failed  Mark = "✗"
)

type row struct {
	name, text string
	mark       Mark
	// detail changes too often for a plain line.
	detail string
}

// Display is safe for concurrent use. Close it before printing anything else.
type Display struct {
	out io.Writer
	// size is nil unless out is a terminal.
	size    func() (columns, lines int)
	started time.Time

	mutex sync.Mutex
	rows  []row
	drawn int
	frame int
	// ticker is set while the rows are live.
	ticker *time.Timer
}

// New returns a display on out.
func New(out io.Writer) *Display {
	d := &Display{out: out, started: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.size = func() (int, int) {
			columns, lines, err := term.GetSize(int(file.Fd()))
			if err != nil || columns == 0 {
				return 80, 24
			}
			return columns, lines
		}
	}
	return d
}

// Set adds or changes the named row. Only the first line of the text is shown.
func (d *Display) Set(name string, mark Mark, text string) {
	text, _, _ = strings.Cut(text, "\n")
	d.set(row{name: name, mark: mark, text: text})
}

// Fraction shows how far the named row's work has come, on a terminal.
func (d *Display) Fraction(name, text string, done, total int64) {
	d.set(row{name: name, mark: Working, text: text, detail: fmt.Sprintf(" %d of %d MiB", done>>20, total>>20)})
}

// Warn prints each warning on a line of its own, below the rows so far.
func (d *Display) Warn(warnings ...string) {
	for _, warning := range warnings {
		d.Close()
		_, _ = fmt.Fprintln(d.out, "Warning:", printable.Quote(warning))
	}
}

func (d *Display) set(next row) {
	next.name, next.text = printable.Quote(next.name), printable.Escape(next.text)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	i := slices.IndexFunc(d.rows, func(r row) bool { return r.name == next.name })
	if i < 0 {
		i, d.rows = len(d.rows), append(d.rows, row{})
	}
	changed := d.rows[i].text != next.text || d.rows[i].mark != next.mark
	d.rows[i] = next
	switch {
	case d.size != nil && d.ticker == nil:
		d.ticker = time.AfterFunc(0, d.tick)
	case d.size == nil && changed:
		_, _ = fmt.Fprintf(d.out, "%5.1fs %s: %s\n", time.Since(d.started).Seconds(), next.name, next.text)
	}
}

func (d *Display) tick() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.ticker != nil {
		d.frame++
		d.draw()
		d.ticker.Reset(100 * time.Millisecond)
	}
}

// Close leaves the rows as they last stood. Later rows start a new block.
func (d *Display) Close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.ticker != nil {
		d.ticker.Stop()
		d.ticker = nil
		d.draw()
	}
	d.rows, d.drawn = nil, 0
}

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// draw keeps within the terminal, since the cursor cannot go back over a line that has wrapped or scrolled away.
func (d *Display) draw() {
	columns, lines := d.size()
	rows := d.rows
	if room := max(lines-2, 1); len(rows) > room {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.mark == Done })
		rows = append(rows[:min(len(rows), room)], row{mark: Working, name: "…"})
	}
	width := 0
	for _, r := range rows {
		width = max(width, len(r.name))
	}

	var screen strings.Builder
	if d.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA", d.drawn)
	}
	for _, r := range rows {
		mark := string(r.mark)
		if r.mark == Working && d.ticker != nil {
			mark = string(spinner[d.frame%len(spinner)])
		}
		line := []rune(fmt.Sprintf("%s %-*s  %s%s", mark, min(width, columns/2), r.name, r.text, r.detail))
		if len(line) >= columns {
			line = append(line[:max(columns-2, 0)], '…')
		}
		screen.WriteString(string(line) + "\x1b[K\n")
	}
	_, _ = io.WriteString(d.out, screen.String()+"\x1b[J")
	d.drawn = len(rows)
}
