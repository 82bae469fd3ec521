package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

type results map[trial][]outcome

// row is an entry of bin/bench.json. Its seconds are medians, and a side that was not run has none.
type row struct {
	Scenario    string    `json:"scenario"`
	Capdock     float64   `json:"capdock_seconds"`
	CAPD        float64   `json:"capd_seconds,omitempty"`
	Kind        float64   `json:"kind_seconds,omitempty"`
	Replacing   float64   `json:"replace_seconds,omitempty"`
	Target      float64   `json:"target_ratio,omitempty"`
	CapdockRuns []float64 `json:"capdock_runs"`
	RivalRuns   []float64 `json:"rival_runs,omitempty"`
	Rival       side      `json:"-"`
}

// RivalSeconds is the other side's median.
func (r row) RivalSeconds() float64 { return cmp.Or(r.CAPD, r.Kind, r.Replacing) }

// Ratio is how many times as fast capdock was.
func (r row) Ratio() float64 { return r.RivalSeconds() / r.Capdock }

func (r results) seconds(s scenario, of side) []float64 {
	var all []float64
	for _, o := range r[s.trial(of)] {
		took := o.took
		if s.sequel {
			took = o.sequel
		}
		all = append(all, math.Round(took.Seconds()*100)/100)
	}
	return all
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r results) row(s scenario) row {
	made := row{Scenario: s.name, Target: s.target, Rival: s.theirs, CapdockRuns: r.seconds(s, s.ours), RivalRuns: r.seconds(s, s.theirs)}
	made.Capdock = median(made.CapdockRuns)
	*map[side]*float64{capd: &made.CAPD, kind: &made.Kind, replacing: &made.Replacing}[s.theirs] = median(made.RivalRuns)
	return made
}

func report(out io.Writer, chosen []scenario, measured results) error {
	var text bytes.Buffer
	var rows []row
	for _, s := range chosen {
		rows = append(rows, measured.row(s))
		outcomes := slices.SortedFunc(slices.Values(measured[s.trial(s.ours)]), func(a, b outcome) int { return cmp.Compare(a.took, b.took) })
		if middle := outcomes[len(outcomes)/2]; !s.sequel && middle.timeline != nil {
			fmt.Fprintf(&text, "\n%s, in capdock's middle run of %s:\n", s.name, middle.took.Round(100*time.Millisecond))
			if err := middle.timeline.print(&text); err != nil {
				return err
			}
		}
	}
	if err := printTable(&text, rows); err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(rows, "", "  ")
	if err != nil {
		return err
	}
	_, err = text.WriteTo(out)
	return errors.Join(err, os.WriteFile("bin/bench.json", append(encoded, '\n'), 0o644), writeChart("bin/bench.svg", rows))
}

func printTable(out io.Writer, rows []row) error {
	spread := func(runs []float64) string {
		return fmt.Sprintf("%.1f s (%.1f to %.1f)", median(runs), slices.Min(runs), slices.Max(runs))
	}
	text := "\nSCENARIO\tCAPDOCK\tRIVAL\t\tRATIO\tTARGET\n"
	for _, r := range rows {
		text += r.Scenario + "\t" + spread(r.CapdockRuns)
		if len(r.RivalRuns) > 0 {
			text += fmt.Sprintf("\t%s\t%s\t%.2fx\t%s", r.Rival, spread(r.RivalRuns), r.Ratio(), verdict(r))
		}
		text += "\n"
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, text)
	return cmp.Or(err, table.Flush())
}

func verdict(r row) string {
	switch {
	case r.Target == 0:
		return "none"
	case r.Ratio() < r.Target:
		return fmt.Sprintf("%gx, missed", r.Target)
	}
	return fmt.Sprintf("%gx, met", r.Target)
}
