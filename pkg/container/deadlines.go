package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const usualDeadline = time.Minute

var longerDeadlines = map[string]time.Duration{
	"Create": createTimeout, "Remove": 5 * time.Minute, "RemoveVolumes": 5 * time.Minute,
	"Exec": 20 * time.Minute, "RunTask": 20 * time.Minute, "PullImage": time.Hour,
}

// WithDeadlines returns an engine whose calls fail rather than hang.
// The methods that stream last as long as their caller's context.
func WithDeadlines(engine Engine) Engine {
	return Intercept(engine, func(ctx context.Context, method string, call func(context.Context) error) error {
		if method == "Watch" || isStream(method) {
			return call(ctx)
		}
		limit := cmp.Or(longerDeadlines[method], usualDeadline)
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := call(limited)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return fmt.Errorf("the engine has not finished a %s call within %s; if that goes on, restart Docker", method, limit)
		}
		return err
	})
}
