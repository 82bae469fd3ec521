package verify

import (
	_ "embed"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/onsi/ginkgo/v2/reporters"

	"github.com/capdock/capdock/internal/plan"
	"github.com/capdock/capdock/internal/printable"
)

// Report has a result for each subject.
type Report []Result

// Failed reports whether any check has.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r, func(result Result) bool {
		return slices.ContainsFunc(result.Checks, func(check Check) bool { return check.Outcome == Failed })
	})
}

//go:embed report.tmpl
var reportTemplates string

// Write takes the format text, markdown or junit.
func (r Report) Write(out io.Writer, format string) error {
	if format == "junit" {
		return r.writeJUnit(out)
	}
	return template.Must(template.New("").Funcs(template.FuncMap{"md": plan.Markdown, "q": printable.Quote, "escape": printable.Escape}).Parse(reportTemplates)).ExecuteTemplate(out, format, r)
}

func (r Report) writeJUnit(out io.Writer) error {
	var all reporters.JUnitTestSuites
	for _, result := range r {
		suite := reporters.JUnitTestSuite{Name: result.Name, Package: "capdock verify", Tests: len(result.Checks)}
		for _, note := range result.NotTested {
			suite.Properties.Properties = append(suite.Properties.Properties, reporters.JUnitProperty{Name: "not tested", Value: note})
		}
		for _, check := range result.Checks {
			test := reporters.JUnitTestCase{Name: check.Name, Classname: result.Name, Status: string(check.Outcome), Time: check.Seconds}
			switch headline, _, _ := strings.Cut(check.Message, "\n"); check.Outcome {
			case Failed:
				test.Failure = &reporters.JUnitFailure{Message: headline, Type: string(Failed), Description: check.Message}
				suite.Failures++
			case Skipped:
				test.Skipped = &reporters.JUnitSkipped{Message: check.Message}
				suite.Skipped++
			}
			suite.TestCases, suite.Time = append(suite.TestCases, test), suite.Time+check.Seconds
		}
		all.TestSuites, all.Tests, all.Failures, all.Time = append(all.TestSuites, suite), all.Tests+suite.Tests, all.Failures+suite.Failures, all.Time+suite.Time
	}
	if _, err := io.WriteString(out, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	return encoder.Encode(all)
}
