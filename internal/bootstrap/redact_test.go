package bootstrap

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// S29
func TestRedact(t *testing.T) {
	g := NewWithT(t)
	program := compile(g, `{write_files: [{path: /a, content: "from a secret\nfi\nPW='opensesame'\n"}], users: [{name: ada, passwd: $6$salted}]}`)
	for given, want := range map[string]string{
		"join with abcdef.0123456789abcdef now":                                      "join with [redacted] now",
		"--certificate-key " + strings.Repeat("0f", 32):                              "--certificate-key [redacted]",
		"a\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\nb": "a\n[redacted]\nb",
		"-----BEGIN PRIVATE KEY-----\nMIIE":                                          "[redacted]",
		"MIIE\nAb==\n-----END EC PRIVATE KEY-----\nb":                                "[redacted]\nb",
		"client-key-data: " + strings.Repeat("LS0tLS1C", 8) + "==":                   "client-key-data: [redacted]",
		"PASSWORD=hunter2 https://ada:hunter2@example.com Bearer hunter2":            "PASSWORD=[redacted] https://ada:[redacted]@example.com Bearer [redacted]",
		"+ curl -u admin:opensesame":                                                 "+ curl -u admin:[redacted]",
		"password: p@ss":                                                             "password: [redacted]",
		"read from a secret and $6$salted":                                           "read [redacted] and [redacted]",
	} {
		g.Expect(program.Redact(given)).To(Equal(want))
	}

	const useful = "[ERROR FileAvailable--etc-kubernetes-manifests-kube-apiserver.yaml]: /etc/kubernetes/manifests/kube-apiserver.yaml: file exists at 192.0.2.7:6443"
	g.Expect(program.Redact(useful)).To(Equal(useful))
}
