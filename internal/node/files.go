package node

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/pkg/container"
)

// FileDigests says how each file was written, by its path.
type FileDigests map[string]string

// Digests returns the record that a program's files would leave.
func Digests(files map[string][]bootstrap.Step) FileDigests {
	digests := FileDigests{}
	for path, steps := range files {
		sum := sha256.New()
		for _, step := range steps {
			_, _ = fmt.Fprintf(sum, "%q %x", step.Command, sha256.Sum256(step.Input))
		}
		digests[path] = fmt.Sprintf("%x", sum.Sum(nil))
	}
	return digests
}

// Files returns what the last SyncFiles wrote, or nil if the files are still the bootstrap's.
func (s Status) Files() (digests FileDigests, err error) {
	if s.files != nil {
		err = json.Unmarshal(s.files, &digests)
	}
	return digests, err
}

// SyncFiles writes the wanted files that differ from those given before, and takes away the
// rest of those. Where one had replaced a file of the node's image, that file comes back.
func (n Node) SyncFiles(ctx context.Context, image string, before FileDigests, wanted map[string][]bootstrap.Step) error {
	after := Digests(wanted)
	if maps.Equal(before, after) {
		return nil
	}
	if err := n.awaitSystemd(ctx); err != nil {
		return err
	}
	if removed := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(path string) bool { return wanted[path] != nil }); len(removed) > 0 {
		originals := append([]string{"tar", "--create", "--ignore-failed-read", "--no-recursion", "--"}, removed...)
		if err := pipeTask(ctx, n.Engine, container.Task{Image: image, Command: originals}, func(archive io.Reader) error {
			_, err := n.Engine.Exec(ctx, n.ID, archive, append([]string{"sh", "-c", `rm -f -- "$@" && tar --extract --directory /`, "sh"}, removed...)...)
			return err
		}); err != nil {
			return fmt.Errorf("removing files: %w", err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if before[path] == after[path] {
			continue
		}
		for _, step := range wanted[path] {
			// A file's steps give it an owner only if that is not root.
			const disown = `test ! -e "$0" || chown root:root "$0"` + "\n"
			if _, err := n.Engine.Exec(ctx, n.ID, bytes.NewReader(step.Input), "sh", "-c", disown+step.Command, path); err != nil {
				return fmt.Errorf("writing %s: %w", path, err)
			}
		}
	}
	record, err := json.Marshal(after)
	if err != nil {
		return err
	}
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(filesFile, string(record)))
}
