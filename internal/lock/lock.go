// Package lock makes one user's capdock commands take turns. A lock ends with its process, however that ends.
package lock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Do runs work while no other command holds the named lock. It calls waiting first if one does.
func Do(ctx context.Context, name string, waiting func(), work func() error) error {
	file := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("capdock-%d-%.6x.lock", os.Getuid(), sha256.Sum256([]byte(name)))))
	defer func() { _ = file.Close() }()
	held, err := file.TryLock()
	if !held && err == nil {
		waiting()
		_, err = file.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("taking turns with other capdock commands: %w", err)
	}
	return work()
}
