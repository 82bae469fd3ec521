package plan

import (
	"embed"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/printable"
)

// Formats are those that Write takes.
var Formats = []string{"text", "markdown", "json", "yaml"}

//go:embed *.tmpl
var templates embed.FS

// Markdown makes any text safe within a line or a table's cell.
func Markdown(text string) string {
	return markdownSyntax.Replace(html.EscapeString(strings.Join(strings.Fields(printable.Escape(text)), " ")))
}

var markdownSyntax = strings.NewReplacer("|", "&#124;", "`", "&#96;", "*", "&#42;", "_", "&#95;", "[", "&#91;", "\\", "&#92;", "~", "&#126;", "@", "@&#8203;")

// Write writes the plan. As yaml, it is the objects that each Cluster gets, secrets included.
func (p *Plan) Write(out io.Writer, format string) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(p)
	case "yaml":
		return p.writeObjects(out)
	}
	reports := template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "md": Markdown, "q": printable.Quote}).ParseFS(templates, "*.tmpl"))
	return reports.ExecuteTemplate(out, format+".tmpl", p)
}

func (p *Plan) writeObjects(out io.Writer) error {
	for _, cluster := range p.Clusters {
		for _, object := range cluster.Objects {
			text, err := yaml.Marshal(object)
			if err == nil {
				_, err = fmt.Fprintf(out, "---\n%s", text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Outcome is what several Clusters have in common.
type Outcome struct {
	Cluster
	Names []string
}

// Title names the first few of its Clusters.
func (o Outcome) Title() string {
	const shown = 5
	switch {
	case o.Example:
		return "A Cluster with the defaults of " + o.Class
	case len(o.Names) > shown:
		return fmt.Sprintf("%s and %d more", strings.Join(o.Names[:shown], ", "), len(o.Names)-shown)
	}
	return strings.Join(o.Names, ", ")
}

// Outcomes groups the Clusters to which the same happens, the worst first.
func (p *Plan) Outcomes() (outcomes []Outcome) {
	index := map[string]int{}
	for _, cluster := range p.Clusters {
		name := strings.TrimPrefix(cluster.Namespace+"/"+cluster.Name, "default/")
		cluster.Namespace, cluster.Name, cluster.Objects = "", "", nil
		key := fmt.Sprint(cluster)
		if _, seen := index[key]; !seen {
			index[key], outcomes = len(outcomes), append(outcomes, Outcome{Cluster: cluster})
		}
		outcomes[index[key]].Names = append(outcomes[index[key]].Names, name)
	}
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return slices.Index(Verdicts, b.Verdict) - slices.Index(Verdicts, a.Verdict) })
	return outcomes
}

// Count returns the number of findings of a severity.
func (p *Plan) Count(severity Severity) (count int) {
	for _, finding := range p.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Summary is the plan in one line.
func (p *Plan) Summary() string {
	clusters, replaced := map[Verdict]int{}, int64(0)
	for _, cluster := range p.Clusters {
		clusters[cluster.Verdict]++
		for _, group := range cluster.Groups {
			replaced += group.Replaced
		}
	}
	var parts []string
	for _, verdict := range slices.Backward(Verdicts) {
		if clusters[verdict] > 0 {
			parts = append(parts, fmt.Sprint(clusters[verdict], " ", verdict))
		}
	}
	if len(parts) == 0 {
		parts = []string{"none"}
	}
	return fmt.Sprintf("Errors: %d. Warnings: %d. Clusters: %s. Machines replaced: %d.", p.Count(Error), p.Count(Warning), strings.Join(parts, ", "), replaced)
}

// Title names the group.
func (g Group) Title() string { return strings.TrimSpace(g.Kind + " " + g.Name) }

// Effect says how many machines the verdict concerns, and how.
func (g Group) Effect() string {
	switch g.Verdict {
	case Created:
		return fmt.Sprintf("machines: %d; %s", g.Machines, strings.Join(g.Objects, ", "))
	case Scaled:
		return fmt.Sprint("to ", g.Machines)
	case InPlace, Replaced:
		return fmt.Sprintf("new machines: %s%d of %d; %s", map[bool]string{true: "up to "}[g.AtMost], g.Replaced, g.Machines, g.Strategy)
	case OnDelete:
		return fmt.Sprint("machines: ", g.Machines)
	}
	return ""
}

// Where is the file and line.
func (f Finding) Where() string { return strings.TrimSuffix(fmt.Sprint(f.File, ":", f.Line), ":0") }
