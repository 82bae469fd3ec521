package main

import (
	"bytes"
	_ "embed"
	"html/template"
	"os"
	"slices"
)

//go:embed chart.svg.tmpl
var chartTemplate string

// writeChart draws a pair of bars for each scenario in which both sides ran.
func writeChart(path string, rows []row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return len(r.RivalRuns) == 0 })
	longest := 0.0
	for _, r := range rows {
		longest = max(longest, r.Capdock, r.RivalSeconds())
	}
	chart, err := template.New("").Funcs(template.FuncMap{
		"length": func(seconds float64) int { return int(seconds / longest * 420) },
		"top":    func(index int) int { return 44 + 46*index },
	}).Parse(chartTemplate)
	if err != nil {
		return err
	}
	var drawn bytes.Buffer
	if err := chart.Execute(&drawn, rows); err != nil {
		return err
	}
	return os.WriteFile(path, drawn.Bytes(), 0o644)
}
