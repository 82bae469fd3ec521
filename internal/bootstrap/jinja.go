package bootstrap

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
)

var (
	jinjaHeader     = regexp.MustCompile(`^\s*##\s*template:\s*jinja\s*[\r\n]`)
	jinjaStatement  = regexp.MustCompile(`\{%[-+]?\s*(if|for|set|raw|macro|filter|with)\b`)
	jinjaExpression = regexp.MustCompile(`\{\{ *['"][{}]+['"] *\}\}|\{\{[^{}\n]*\}\}`)
	// An expression that is a string, as in the escape {{ '{{' }}, or that names instance data.
	instanceReference = regexp.MustCompile(`^\{\{-?\s*(['"][{}]+['"])|(?:^|[^.$\w])((?:ds|v1)(?:\.\w+|\[)[\w.]*|local_hostname|instance_id|availability_zone|cloud_name)`)
)

// renderJinja renders instance data. CAPD renders none, so its manifests hold Go templates and
// shell such as ${#list[@]} unescaped. Unless the data has a Jinja statement, which shows that it
// was written for Jinja, only expressions that name instance data are touched.
func (p *Program) renderJinja(text string, instance Instance) (string, error) {
	header := jinjaHeader.FindString(text)
	if header == "" {
		if slices.ContainsFunc(jinjaExpression.FindAllString(text, -1), instanceReference.MatchString) {
			p.ignore("instance data", `it is rendered only if the first line is "## template: jinja"`)
		}
		return text, nil
	}
	text = text[len(header):]
	data := instanceData(instance)

	if jinjaStatement.MatchString(text) {
		rendered, err := render(text, data)
		if errors.Is(err, errRunaway) {
			return "", err
		} else if err != nil {
			return "", fmt.Errorf("its Jinja template fails%s; check its syntax and variables, and put other text with braces between {%% raw %%} and {%% endraw %%}", position(err))
		}
		return rendered, nil
	}
	return jinjaExpression.ReplaceAllStringFunc(text, func(expression string) string {
		reference := instanceReference.FindStringSubmatch(expression)
		if reference == nil {
			return expression
		}
		// Commands are in double-quoted YAML, where the quotes of ds.meta_data["key"] are escaped.
		rendered, err := render(strings.ReplaceAll(expression, `\"`, `"`), data)
		if err != nil {
			p.ignore("{{ "+reference[2]+" }}", "a node has no such instance data, so it was left as written")
			return expression
		}
		return rendered
	}), nil
}

func render(text string, data map[string]any) (rendered string, err error) {
	left := budget(maxRangeItems)
	defer func() {
		if recover() != nil {
			err = errors.New("the template cannot be evaluated")
		}
		if left < 0 {
			err = errRunaway
		}
	}()
	settings := config.New()
	settings.StrictUndefined, settings.KeepTrailingNewline, settings.TrimBlocks = true, true, true
	// gonja's default loader would let a template include the manager's own files.
	const name = "/cloud-config"
	template, err := exec.NewTemplate(name, settings, loaders.MustNewMemoryLoader(map[string]string{name: text}), left.environment())
	if err != nil {
		return "", err
	}
	return template.ExecuteToString(exec.NewContext(data))
}

var lineNumber = regexp.MustCompile(`(?i)\bline:? ?(\d+)`)

// position keeps only the line number of an error, whose text quotes the whole template.
func position(err error) string {
	if found := lineNumber.FindAllStringSubmatch(err.Error(), -1); found != nil {
		return " near line " + found[len(found)-1][1]
	}
	return ""
}

// instanceData has the keys of cloud-init's instance data that mean something for a container.
func instanceData(instance Instance) map[string]any {
	standard := func() map[string]any {
		return map[string]any{
			"local_hostname":    instance.Hostname,
			"instance_id":       instance.Hostname,
			"availability_zone": instance.FailureDomain,
			"cloud_name":        "docker",
		}
	}
	metadata := standard()
	metadata["hostname"] = instance.Hostname
	metadata["local_ipv4"] = instance.Address.String()
	metadata["provider_id"] = instance.ProviderID
	for _, key := range []string{"local_hostname", "instance_id", "local_ipv4"} {
		metadata[strings.ReplaceAll(key, "_", "-")] = metadata[key]
	}

	data := standard()
	data["v1"], data["ds"] = standard(), map[string]any{"meta_data": metadata}
	return data
}
