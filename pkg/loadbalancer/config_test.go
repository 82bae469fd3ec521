package loadbalancer

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATemplateAsPeopleSaveIt(t *testing.T) {
	g, config := NewWithT(t), Config{BackendServers: map[string]Backend{"a": {Address: "192.0.2.1"}}}
	clean, err := Render(DefaultTemplate, config)
	g.Expect(string(clean), err).To(ContainSubstring("server a 192.0.2.1"))
	for _, variant := range []string{strings.ReplaceAll(DefaultTemplate, "\n", "\r\n"), strings.ReplaceAll(DefaultTemplate, "\n", "\r"), "\ufeff" + DefaultTemplate} {
		g.Expect(Render(variant, config)).To(Equal(clean))
	}
}
