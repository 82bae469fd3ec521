package node

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

//go:embed image-store.sh
var imageStoreScript string

// ImageStore keeps the images that were loaded into a cluster, for the nodes that are created later. It is a Docker
// volume on the provider's engine with one file for each ImageSource: a line of JSON, then the archive.
type ImageStore struct {
	engine container.Engine
	mount  container.Mount
	// nodeImage provides the shell that reads and writes the volume.
	nodeImage string
}

// NewImageStore returns a cluster's store. Its volume is created by the first Save.
func NewImageStore(engine container.Engine, id identity.Cluster, clusterName, nodeImage string) ImageStore {
	return ImageStore{engine: engine, mount: id.GetVolumeMount(clusterName, "images", "/images"), nodeImage: nodeImage}
}

// readOutput runs the store's script and passes its stdout to read. It does nothing if the volume does not exist.
func (s ImageStore) readOutput(ctx context.Context, action string, read func(io.Reader) error) error {
	if volumes, err := s.engine.Volumes(ctx, s.mount.VolumeLabels); len(volumes) == 0 {
		return err
	}
	task, err := s.newTask(ctx, action)
	if err != nil {
		return err
	}
	return pipeTask(ctx, s.engine, task, read)
}

func (s ImageStore) newTask(ctx context.Context, arguments ...string) (container.Task, error) {
	_, err := container.EnsureImage(ctx, s.engine, s.nodeImage)
	command := append([]string{"bash", "-c", imageStoreScript, "bash"}, arguments...)
	return container.Task{Image: s.nodeImage, Command: command, Mounts: []container.Mount{s.mount}}, err
}

// Save stores the sources whose content the store does not have under their names. It shares exports with loader.
func (s ImageStore) Save(ctx context.Context, loader *ImageLoader, sources []ImageSource) error {
	idByName := map[string]string{}
	record := func(source ImageSource) {
		for _, name := range source.Names {
			idByName[name] = source.ID
		}
	}
	err := s.readOutput(ctx, "list", func(headers io.Reader) error {
		for decoder := json.NewDecoder(headers); decoder.More(); {
			var source ImageSource
			if err := decoder.Decode(&source); err != nil {
				return err
			}
			record(source)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing volume %s: %w", s.mount.Source, err)
	}
	for _, source := range sources {
		if !slices.ContainsFunc(source.Names, func(name string) bool { return idByName[name] != source.ID }) {
			continue
		}
		err := loader.withArchive(ctx, source, func(archive *io.SectionReader) error { return s.write(ctx, source, archive) })
		if err != nil {
			return fmt.Errorf("storing %s in volume %s: %w", source.Names[0], s.mount.Source, err)
		}
		record(source)
	}
	return nil
}

func (s ImageStore) write(ctx context.Context, source ImageSource, archive *io.SectionReader) error {
	var header bytes.Buffer
	if err := json.NewEncoder(&header).Encode(source); err != nil {
		return err
	}
	file := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, source.Names)))
	task, err := s.newTask(ctx, "write", file, fmt.Sprint(int64(header.Len())+archive.Size()))
	if err != nil {
		return err
	}
	task.Stdin = io.MultiReader(&header, archive)
	return s.engine.RunTask(ctx, task)
}

// IsEmpty reports whether nothing was ever saved.
func (s ImageStore) IsEmpty(ctx context.Context) (bool, error) {
	volumes, err := s.engine.Volumes(ctx, s.mount.VolumeLabels)
	return len(volumes) == 0, err
}

// LoadInto imports every stored image into a node that has booted, and sets its Status.HasStoredImages.
func (s ImageStore) LoadInto(ctx context.Context, n Node) error {
	err := s.readOutput(ctx, "export", func(stream io.Reader) error {
		for files := tar.NewReader(stream); ; {
			if _, err := files.Next(); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := n.importStoredFile(ctx, bufio.NewReader(files)); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("loading the images in volume %s: %w", s.mount.Source, err)
	}
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(storedImagesFile))
}

func (n Node) importStoredFile(ctx context.Context, file *bufio.Reader) error {
	header, err := file.ReadBytes('\n')
	if err != nil {
		return err
	}
	var source ImageSource
	if err := json.Unmarshal(header, &source); err != nil {
		return err
	}
	// Exec may return before its input is consumed, and the caller must not read the next file until it is.
	archive, writer := io.Pipe()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, err := io.Copy(writer, file)
		_ = writer.CloseWithError(err)
	}()
	err = n.importArchive(ctx, archive, source.getIndexName())
	_ = archive.Close()
	<-copied
	if err != nil {
		return fmt.Errorf("importing %s: %w", source.Names[0], err)
	}
	return n.runImageRecordScript(ctx, "write", source)
}
