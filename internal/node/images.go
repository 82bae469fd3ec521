package node

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/capdock/capdock/pkg/container"
)

// A cluster's nodes are made within minutes of each other.
const archiveLifetime = 3 * time.Minute

const exportTimeout = 20 * time.Minute

// ImageLoader copies images from one engine into nodes, exporting each only once for all of them.
type ImageLoader struct {
	// From need not be the nodes' engine.
	From container.Images

	mutex    sync.Mutex
	archives map[string]*archive
}

// archive is an exported image in a file that has no name, so that a crash leaves nothing behind.
type archive struct {
	mutex sync.Mutex
	file  *os.File
	size  int64

	// The loader's mutex guards this.
	users int
}

// Load puts into the node those of the images that it has not been given yet.
func (l *ImageLoader) Load(ctx context.Context, n Node, images []string) error {
	if err := n.AwaitBoot(ctx); err != nil {
		return err
	}
	status, err := n.Status(ctx)
	if err != nil {
		return err
	}
	for _, image := range images {
		if slices.Contains(status.Images, image) {
			continue
		}
		if err := l.pullAndLoad(ctx, n, image); err != nil {
			return fmt.Errorf("loading %s: %w", image, err)
		}
		status.Images = append(status.Images, image)
		if err := n.Engine.WriteFiles(ctx, n.ID, statusFile(imagesFile, status.Images...)); err != nil {
			return err
		}
	}
	return nil
}

func (l *ImageLoader) pullAndLoad(ctx context.Context, n Node, image string) error {
	if _, err := container.EnsureImage(ctx, l.From, image); err != nil {
		return err
	}
	sources, err := ResolveImage(ctx, l.From, image)
	if err != nil {
		return err
	}
	for _, source := range sources {
		if err := l.load(ctx, n, source); err != nil {
			return err
		}
	}
	return nil
}

// Refresh loads source unless the node has exactly that content, and reports whether it loaded it.
func (l *ImageLoader) Refresh(ctx context.Context, n Node, source ImageSource) (bool, error) {
	if err := n.awaitSystemd(ctx); err != nil {
		return false, err
	}
	if n.runImageRecordScript(ctx, "check", source) == nil {
		return false, nil
	}
	return true, l.load(ctx, n, source)
}

//go:embed image-record.sh
var imageRecordScript string

func (n Node) runImageRecordScript(ctx context.Context, action string, source ImageSource) error {
	command := append([]string{"bash", "-c", imageRecordScript, "bash", action, source.ID}, source.Names...)
	_, err := n.Engine.Exec(ctx, n.ID, nil, command...)
	return err
}

func (l *ImageLoader) load(ctx context.Context, n Node, source ImageSource) error {
	return l.withArchive(ctx, source, func(content *io.SectionReader) error {
		if err := n.importImage(ctx, content, source.getIndexName()); err != nil {
			return err
		}
		return n.runImageRecordScript(ctx, "write", source)
	})
}

func (l *ImageLoader) withArchive(ctx context.Context, source ImageSource, use func(*io.SectionReader) error) error {
	// The archive holds the names, and a name can be moved to another image.
	shared, release := l.acquire(fmt.Sprint(source.Names, source.ID))
	defer release()
	content, err := shared.open(ctx, source)
	if err != nil {
		return err
	}
	return use(content)
}

func (l *ImageLoader) acquire(key string) (shared *archive, release func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.archives == nil {
		l.archives = map[string]*archive{}
	}
	if l.archives[key] == nil {
		l.archives[key] = &archive{}
	}
	shared = l.archives[key]
	shared.users++

	expire := func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if shared.users--; shared.users == 0 {
			delete(l.archives, key)
			_ = shared.file.Close()
		}
	}
	return shared, func() { time.AfterFunc(archiveLifetime, expire) }
}

func (a *archive) open(ctx context.Context, source ImageSource) (*io.SectionReader, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.file == nil {
		if err := a.export(ctx, source); err != nil {
			return nil, fmt.Errorf("exporting it: %w", err)
		}
	}
	return io.NewSectionReader(a.file, 0, a.size), nil
}

func (a *archive) export(ctx context.Context, source ImageSource) error {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	saved, err := source.export(ctx)
	if err != nil {
		return err
	}
	defer saved.Close()
	file, err := os.CreateTemp("", "capdock-image-")
	if err != nil {
		return err
	}
	if err = os.Remove(file.Name()); err == nil {
		a.size, err = io.Copy(file, saved)
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	a.file = file
	return nil
}
