package bootstrap

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	redacted = "[redacted]"
	// Shorter lines of a file, such as "fi", are too common to hide.
	minSecretLength = 6
)

var (
	bootstrapToken = regexp.MustCompile(`[a-z0-9]{6}\.[a-z0-9]{16}`)
	secretPatterns = regexp.MustCompile(strings.Join([]string{
		// A private key, even if the output ends within it.
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\z))`,
		// The tail of one whose start was cut off.
		`(?:[A-Za-z0-9+/=]+\r?\n)+-----END [A-Z ]*PRIVATE KEY-----`,
		// A bootstrap token, and a certificate key.
		bootstrapToken.String(),
		`[0-9a-f]{64}`,
	}, "|"))
	labelledSecret = regexp.MustCompile(`(?i)((?:password|passwd|secret|token|key)["']?[ \t]*[=:][ \t]*|--[\w-]*(?:password|secret|token)[ =]|bearer )\S+`)
	urlPassword    = regexp.MustCompile(`(://[^/\s:@]+:)[^/\s]+@`)
	encodedRun     = regexp.MustCompile(`[A-Za-z0-9+/_-]{40,}=*`)
)

// WithoutTokens returns bootstrap data without its kubeadm tokens.
func WithoutTokens(data []byte) []byte { return bootstrapToken.ReplaceAll(data, nil) }

// keepSecret remembers each line of a text, and the value that a line assigns, as something never to show.
func (p *Program) keepSecret(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		value := strings.Trim(line[strings.IndexAny(line, "=:")+1:], " \t\"',")
		for _, secret := range slices.Compact([]string{line, value}) {
			if len(secret) >= minSecretLength {
				p.secrets = append(p.secrets, secret)
			}
		}
	}
}

// Redact removes from a step's output what looks like a credential, and every line of the
// files and passwords in the bootstrap data.
func (p *Program) Redact(output string) string {
	output = secretPatterns.ReplaceAllString(output, redacted)
	for _, secret := range p.secrets {
		output = strings.ReplaceAll(output, secret, redacted)
	}
	output = labelledSecret.ReplaceAllString(output, "${1}"+redacted)
	output = urlPassword.ReplaceAllString(output, "${1}"+redacted+"@")
	return encodedRun.ReplaceAllStringFunc(output, func(run string) string {
		// Long paths and names are in the same alphabet, but rarely mix all three.
		if strings.ContainsFunc(run, unicode.IsUpper) && strings.ContainsFunc(run, unicode.IsLower) && strings.ContainsFunc(run, unicode.IsDigit) {
			return redacted
		}
		return run
	})
}

// AddSecretsOf makes Redact remove another program's secrets too.
func (p *Program) AddSecretsOf(other *Program) {
	p.secrets = append(p.secrets, other.secrets...)
	// Longest first, so that a line goes before the value within it.
	slices.SortFunc(p.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	p.secrets = slices.Compact(p.secrets)
}
