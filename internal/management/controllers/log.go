package controllers

import (
	"io"
	"log/slog"
	"strings"

	"github.com/go-logr/logr"
)

// newLogger leaves out the values in which Cluster API logs how objects differ, since those
// quote bootstrap files and variables.
func newLogger(out io.Writer) logr.Logger {
	return logr.FromSlogHandler(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attribute slog.Attr) slog.Attr {
		// A reason is either one word, or a rollout's list of differences.
		if attribute.Key == "diff" || attribute.Key == "patch" || (attribute.Key == "reason" && strings.Contains(attribute.Value.String(), " ")) {
			return slog.Attr{}
		}
		// slog would print the stack trace that Cluster API's errors carry.
		if err, ok := attribute.Value.Any().(error); ok {
			return slog.String(attribute.Key, err.Error())
		}
		return attribute
	}}))
}
