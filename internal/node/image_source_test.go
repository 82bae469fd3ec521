package node

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container/fake"
)

func TestResolveImage(t *testing.T) {
	digest := "app@sha256:" + strings.Repeat("a", 64)
	g, engine := NewWithT(t), fake.New("app:latest", digest)
	g.Expect(ResolveImage(t.Context(), engine, "docker.io/library/app")).To(ConsistOf(
		And(HaveField("Names", ConsistOf("app:latest")), HaveField("Unnamed", false))))
	sources, err := ResolveImage(t.Context(), engine, strings.Replace(digest, "@", ":1@", 1))
	g.Expect(sources, err).To(HaveLen(1))
	g.Expect(sources[0].getIndexName()).To(Equal("docker.io/library/" + digest))
	g.Expect(ResolveImage(t.Context(), engine, "App")).Error().To(MatchError(ErrInvalidReference))
}

func TestReadImageArchive(t *testing.T) {
	g := NewWithT(t)
	read := func(name, content string) (ImageSource, error) {
		var archive bytes.Buffer
		writer, file := tar.NewWriter(&archive), filepath.Join(t.TempDir(), "image.tar")
		g.Expect(errors.Join(writer.AddFS(fstest.MapFS{name: {Data: []byte(content)}}), writer.Close())).To(Succeed())
		g.Expect(os.WriteFile(file, archive.Bytes(), 0o600)).To(Succeed())
		return ReadImageArchive(file)
	}
	g.Expect(read("manifest.json", `[{"RepoTags": ["a:1", "a:2"]}, {"RepoTags": ["b:1"]}]`)).To(HaveField("Names", ConsistOf("a:1", "a:2", "b:1")))
	g.Expect(read("index.json", `{"manifests": [{"annotations": {"io.containerd.image.name": "docker.io/library/a:1"}}]}`)).
		To(HaveField("Names", ConsistOf("a:1")))
	g.Expect(read("manifest.json", `[{"RepoTags": null}]`)).To(And(HaveField("Unnamed", true), HaveField("Names", ConsistOf(HavePrefix("localhost/untagged:")))))
	g.Expect(read("manifest.json", `[{"RepoTags": ["a:1", "a:2"]}, {}]`)).Error().To(MatchError(ContainSubstring("has no tag")))
	g.Expect(read("bin/sh", "")).Error().To(MatchError(ContainSubstring("lists no image")))
}
