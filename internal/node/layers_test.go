package node

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
)

// containerd gives its listings in turn, and notes the files in each import.
type containerd struct {
	container.Engine
	listings []string
	imports  [][]string
}

func (c *containerd) Exec(_ context.Context, _ string, stdin io.Reader, _ ...string) (listing string, err error) {
	if stdin == nil {
		listing, c.listings = c.listings[0], c.listings[1:]
		return listing, nil
	}
	var names []string
	for archive := tar.NewReader(stdin); ; {
		header, err := archive.Next()
		if err != nil {
			c.imports = append(c.imports, names)
			return "", nil
		}
		if header.Typeflag == tar.TypeReg {
			names = append(names, header.FileInfo().Name())
		}
	}
}

func TestOnlyLargeLayersThatTheNodeHoldsAreLeftOut(t *testing.T) {
	g := NewWithT(t)
	large, small := &fstest.MapFile{Data: make([]byte, leastBytesToSkip)}, &fstest.MapFile{Data: []byte("{}")}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	g.Expect(writer.AddFS(fstest.MapFS{"blobs/sha256/base": large, "blobs/sha256/manifest": small, "blobs/sha256/new": large})).To(Succeed())
	g.Expect(writer.Close()).To(Succeed())
	imports := func(listings ...string) [][]string {
		engine := &containerd{listings: listings}
		g.Expect(Node{Engine: engine}.importImage(t.Context(), io.NewSectionReader(bytes.NewReader(archive.Bytes()), 0, int64(archive.Len())), "")).To(Succeed())
		return engine.imports
	}

	const held = "sha256:base\nsha256:manifest\n"
	g.Expect(imports("")).To(Equal([][]string{{"base", "manifest", "new"}}))
	g.Expect(imports(held, held)).To(Equal([][]string{{"manifest", "new"}}))
	g.Expect(imports(held, "sha256:manifest")).To(Equal([][]string{{"manifest", "new"}, {"base", "manifest", "new"}}), "the base was collected meanwhile")
}

func FuzzCopyLacking(f *testing.F) {
	var seed bytes.Buffer
	writer := tar.NewWriter(&seed)
	NewWithT(f).Expect([]error{writer.WriteHeader(&tar.Header{Name: "index.json"}), writer.Close()}).To(HaveEach(Succeed()))
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, archive []byte) {
		if skipped, _ := copyLacking(io.Discard, bytes.NewReader(archive), nil); len(skipped) > 0 {
			t.Fatalf("%v was left out for a node that holds nothing", skipped)
		}
	})
}
