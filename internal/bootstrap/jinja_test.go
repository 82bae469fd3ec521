package bootstrap

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

func jinjaCommand(command string) string {
	return "## template: jinja\n#cloud-config\nruncmd:\n  - " + strconv.Quote(command) + "\n"
}

func TestJinja(t *testing.T) {
	for _, test := range []struct{ reason, given, want string }{
		{"instance data is rendered", "{{ ds.meta_data.hostname }} {{v1.availability_zone}} {{ local_hostname }}", "dev-0 fd1 dev-0"},
		{"both kinds of subscript work", `{{ ds.meta_data["local-ipv4"] }} {{ ds['meta_data'].provider_id }}`, "192.0.2.7 docker:////dev-0"},
		{"filters and methods work", "{{ v1.local_hostname | upper }} {{ ds.meta_data.hostname.split('-')[0] }}", "DEV-0 dev"},
		{"statements work", "{% if v1.cloud_name == 'docker' %}yes{% endif %} {% raw %}{{ .Id }}{% endraw %}", "yes {{ .Id }}"},
		{"Jinja's escape works", "{{ '{{' }} .Id {{ '}}' }}", "{{ .Id }}"},
		{"text that CAPD leaves alone stays", "{{.Id}} {{ .Values.instance_id }} {{ end }} ${#a[@]} {%s}", "{{.Id}} {{ .Values.instance_id }} {{ end }} ${#a[@]} {%s}"},
	} {
		t.Run(test.reason, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(compile(g, jinjaCommand(test.given))).To(And(HaveField("Steps", ConsistOf(HaveField("Command", test.want+"\n"))), HaveField("Ignored", BeEmpty())))
		})
	}
}

func TestUnknownInstanceDataIsNamed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compile(g, jinjaCommand("{{ ds.meta_data.public_ipv4 }}")).Ignored).To(ConsistOf(HavePrefix("{{ ds.meta_data.public_ipv4 }}: ")))
}

func TestWithoutTheHeaderNothingIsRendered(t *testing.T) {
	g := NewWithT(t)
	program := compile(g, "runcmd: ['{{ local_hostname }}']")
	g.Expect(program.Steps[0].Command).To(Equal("{{ local_hostname }}\n"))
	g.Expect(program.Ignored).To(ConsistOf(ContainSubstring("## template: jinja")))
}

func TestTemplateErrorsQuoteNothing(t *testing.T) {
	for _, broken := range []string{"{% if %} hunter2", "{% if true %}{% include '/etc/hostname' %}{% endif %} hunter2", "{% set a = 1 %}{{ hunter2.b }}"} {
		NewWithT(t).Expect(Compile([]byte(jinjaCommand(broken)), "", instance)).Error().
			To(MatchError(And(ContainSubstring("Jinja template fails"), Not(ContainSubstring("hunter2")))), broken)
	}
}

func TestARunawayTemplateIsEnded(t *testing.T) {
	g := NewWithT(t)
	const header = "## template: jinja\n"
	for _, template := range []string{"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "{% for i in range(10000000000) %}{% endfor %}"} {
		g.Expect(Compile([]byte(header+template), "", instance)).Error().To(MatchError(ContainSubstring("loop that does not end")))
	}
	g.Expect(compile(g, header+"{% macro f(n) %}echo {{ n }},{% endmacro %}runcmd: [{% for i in range(3) %}{{ f(i) }}{% endfor %}]").Steps).To(HaveLen(3))
}
