package node

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/moby/go-archive/compression"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capdock/capdock/pkg/container"
)

// ImageSource is an archive of images that can be loaded into nodes.
type ImageSource struct {
	// Names are the references by which pods can use the images.
	Names []string `json:"names"`
	// Unnamed is true if the archive itself holds no name, so that Names[0] is assigned on import.
	Unnamed bool `json:"unnamed,omitempty"`
	// ID changes with the content.
	ID string `json:"id"`

	export func(context.Context) (io.ReadCloser, error)
}

func (s ImageSource) getIndexName() string {
	if !s.Unnamed {
		return ""
	}
	// The CRI plugin looks images up by their fully qualified name.
	if named, err := reference.ParseDockerRef(s.Names[0]); err == nil {
		return named.String()
	}
	return s.Names[0]
}

// getUntaggedName returns the name under which nodes know an image that has no tag.
func getUntaggedName(id string) string {
	return fmt.Sprintf("localhost/untagged:%.12s", strings.TrimPrefix(id, "sha256:"))
}

// ErrInvalidReference is returned for text that is neither an image name nor an image id.
var ErrInvalidReference = errors.New("invalid image reference")

var imageIDPattern = regexp.MustCompile(`^(?:sha256:)?([0-9a-f]{4,64})$`)

// ResolveImage returns the sources for an image in the engine, given by tag, digest or id. An id yields one
// source for each of the image's tags.
func ResolveImage(ctx context.Context, engine container.Images, image string) ([]ImageSource, error) {
	newSource := func(id, exported, name string, unnamed bool) ImageSource {
		export := func(ctx context.Context) (io.ReadCloser, error) { return engine.SaveImage(ctx, exported) }
		return ImageSource{Names: []string{name}, Unnamed: unnamed, ID: id, export: export}
	}
	if match := imageIDPattern.FindStringSubmatch(image); match != nil {
		id, err := engine.ImageID(ctx, image)
		if err != nil {
			return nil, err
		}
		// Otherwise it is a repository whose name is hexadecimal.
		if strings.HasPrefix(id, "sha256:"+match[1]) {
			tags, err := engine.ImageTags(ctx, id)
			if len(tags) == 0 {
				return []ImageSource{newSource(id, id, getUntaggedName(id), true)}, err
			}
			var sources []ImageSource
			for _, tag := range tags {
				sources = append(sources, newSource(id, tag, tag, false))
			}
			return sources, nil
		}
	}
	// This adds the default tag, without which Docker would export every tag of the repository.
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidReference, err)
	}
	name := reference.FamiliarString(named)
	_, hasDigest := named.(reference.Digested)
	id, err := engine.ImageID(ctx, name)
	return []ImageSource{newSource(id, name, name, hasDigest)}, err
}

// maxIndexBytes limits the index files of an archive, which have a few hundred bytes for each image.
const maxIndexBytes = 16 << 20

// ReadImageArchive returns the source for a file in "docker save" or OCI layout format, which may be compressed.
func ReadImageArchive(file string) (ImageSource, error) {
	source := ImageSource{export: func(context.Context) (io.ReadCloser, error) { return openDecompressed(file) }}
	stream, err := openDecompressed(file)
	if err != nil {
		return source, err
	}
	defer stream.Close()
	var manifests []struct{ RepoTags []string }
	var index ocispec.Index
	targets, hash := map[string]any{"manifest.json": &manifests, ocispec.ImageIndexFile: &index}, sha256.New()
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return source, fmt.Errorf("reading the tar archive: %w", err)
		}
		if target := targets[path.Clean(header.Name)]; target != nil {
			if err := json.NewDecoder(io.TeeReader(io.LimitReader(archive, maxIndexBytes), hash)).Decode(target); err != nil {
				return source, fmt.Errorf("reading %s: %w", header.Name, err)
			}
		}
	}

	source.ID = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	hasUntagged := false
	for _, manifest := range manifests {
		hasUntagged = hasUntagged || len(manifest.RepoTags) == 0
		source.Names = append(source.Names, manifest.RepoTags...)
	}
	for _, manifest := range index.Manifests {
		if named, err := reference.ParseDockerRef(manifest.Annotations["io.containerd.image.name"]); err == nil {
			source.Names = append(source.Names, reference.FamiliarString(named))
		}
	}
	source.Names = slices.Compact(slices.Sorted(slices.Values(source.Names)))
	switch {
	case len(manifests)+len(index.Manifests) == 0:
		return ImageSource{}, errors.New("it lists no image in manifest.json or index.json")
	case hasUntagged && len(manifests) > 1:
		return ImageSource{}, fmt.Errorf("one of its %d images has no tag; tag it, or save it alone", len(manifests))
	case len(source.Names) == 0:
		source.Names, source.Unnamed = []string{getUntaggedName(source.ID)}, true
	}
	return source, nil
}

type decompressedFile struct {
	io.ReadCloser
	file *os.File
}

func (f decompressedFile) Close() error { return errors.Join(f.ReadCloser.Close(), f.file.Close()) }

func openDecompressed(name string) (io.ReadCloser, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	stream, err := compression.DecompressStream(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return decompressedFile{stream, file}, nil
}
