package node

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Smaller blobs are always sent. They are cheap, and an import reads the manifests among them.
const leastBytesToSkip = 1 << 20

// importImage sends an exported image without the layers that the node holds, so that a rebuilt
// image costs only what has changed.
func (n Node) importImage(ctx context.Context, archive *io.SectionReader, indexName string) error {
	held, err := n.blobs(ctx)
	if err != nil {
		return err
	}
	var skipped []string
	var copying errgroup.Group
	lacking, writer := io.Pipe()
	copying.Go(func() (err error) {
		skipped, err = copyLacking(writer, archive, held)
		return writer.CloseWithError(err)
	})
	err = n.importArchive(ctx, lacking, indexName)
	if err := cmp.Or(err, lacking.Close(), copying.Wait()); err != nil || len(skipped) == 0 {
		return err
	}
	// containerd does not check for them, and may have collected one meanwhile.
	if held, err = n.blobs(ctx); err != nil || held.HasAll(skipped...) {
		return err
	}
	return n.importArchive(ctx, io.NewSectionReader(archive, 0, archive.Size()), indexName)
}

// importArchive imports the images that the archive names. If indexName is set, the whole archive gets that name too.
func (n Node) importArchive(ctx context.Context, archive io.Reader, indexName string) error {
	// Not --all-platforms: an engine may hold just one platform of an image whose index lists more.
	// containerd unpacks at first use, with whichever snapshotter the node chose.
	command := []string{"ctr", "--namespace=k8s.io", "images", "import", "--no-unpack"}
	if indexName != "" {
		command = append(command, "--index-name="+indexName)
	}
	_, err := n.Engine.Exec(ctx, n.ID, archive, append(command, "-")...)
	return err
}

// blobs returns what the node holds, by the paths that it would have in an archive.
func (n Node) blobs(ctx context.Context) (sets.Set[string], error) {
	digests, err := n.Engine.Exec(ctx, n.ID, nil, "ctr", "--namespace=k8s.io", "content", "list", "--quiet")
	return sets.New(strings.Fields(strings.ReplaceAll(digests, "sha256:", "blobs/sha256/"))...), err
}

func copyLacking(to io.Writer, archive io.Reader, held sets.Set[string]) (skipped []string, err error) {
	reader, writer := tar.NewReader(archive), tar.NewWriter(to)
	for {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return skipped, writer.Close()
		case err != nil:
			return skipped, err
		case held.Has(header.Name) && header.Size >= leastBytesToSkip:
			skipped = append(skipped, header.Name)
			continue
		}
		if err := writer.WriteHeader(header); err != nil {
			return skipped, err
		}
		if _, err := io.Copy(writer, reader); err != nil {
			return skipped, err
		}
	}
}
