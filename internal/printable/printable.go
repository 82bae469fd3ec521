// Package printable keeps text from manifests and nodes from being interpreted by a terminal or a CI runner.
package printable

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// workflowCommand matches where GitHub Actions and Azure Pipelines would begin to read a command in a log.
var workflowCommand = regexp.MustCompile(`(?m)^\s*::|##(?:vso)?\[`)

func escapeWorkflowCommands(text string) string {
	return workflowCommand.ReplaceAllStringFunc(text, func(match string) string {
		return fmt.Sprintf(`%s\x%x`, match[:len(match)-1], match[len(match)-1])
	})
}

func isUnsafe(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }

// Quote returns text for use within one line: unchanged if that is safe, and otherwise as a Go string literal.
func Quote(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) && !workflowCommand.MatchString(text) {
		return text
	}
	return escapeWorkflowCommands(strconv.QuoteToGraphic(text))
}

// Escape returns a message with its line breaks and tabs, and with escape sequences for other control characters.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r == '\n' || r == '\t' || !isUnsafe(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escapeWorkflowCommands(escaped.String())
}
