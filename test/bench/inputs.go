package main

import (
	"archive/tar"
	"context"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/node"
)

var (
	//go:embed cluster.yaml
	clusterTemplate string
	// cni makes a Node Ready on any side, with no image to run.
	//
	//go:embed cni.json
	cni string

	nodeImage = node.Image(clusters.DefaultKubernetesVersion)
)

const (
	clusterPrefix = "capdock-bench"
	cniPath       = "/etc/cni/net.d/10-bench.conflist"
	largeImage    = "localhost/capdock/bench:large"
)

// cluster names each trial's clusters afresh, since stock Cluster API can mistake one for its namesake.
func (h *host) cluster(index int) string {
	return fmt.Sprintf("%s%d-%d", clusterPrefix, h.trials, index)
}

func (h *host) manifest(s shape) string {
	var documents []string
	for i := range s.clusters {
		values := map[string]string{
			"NAME": h.cluster(i), "CONTROL_PLANES": strconv.Itoa(s.controlPlanes), "WORKERS": strconv.Itoa(s.workers),
			"VERSION": clusters.DefaultKubernetesVersion, "IMAGE": nodeImage, "CNI_PATH": cniPath, "CNI": strconv.Quote(cni),
		}
		documents = append(documents, os.Expand(clusterTemplate, func(name string) string { return values[name] }))
	}
	return strings.Join(documents, "---\n")
}

func kindConfig(s shape) string {
	nodes := func(role string, count int) string {
		return strings.Repeat(fmt.Sprintf("- {role: %s, extraMounts: [{hostPath: test/bench/cni.json, containerPath: %s, readOnly: true}]}\n", role, cniPath), count)
	}
	return "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnetworking: {disableDefaultCNI: true}\nnodes:\n" +
		nodes("control-plane", s.controlPlanes) + nodes("worker", s.workers)
}

// makeLargeImage makes an image of 1 GiB that does not compress.
func (h *host) makeLargeImage(ctx context.Context) error {
	if err := h.removeLargeImage(ctx); err != nil {
		return err
	}
	const size = 1 << 30
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		archive := tar.NewWriter(writer)
		// A short archive fails the import, which reports it.
		_ = archive.WriteHeader(&tar.Header{Name: "noise", Size: size, Mode: 0o644})
		_, _ = io.CopyN(archive, rand.NewChaCha8([32]byte{}), size)
		writer.CloseWithError(archive.Close())
	}()
	cmd := exec.CommandContext(ctx, "docker", "import", "-", largeImage)
	cmd.Stdin = reader
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("docker import: %w\n%s", err, output)
	}
	h.hasLargeImage = true
	return nil
}

// rebuildLargeImage adds a small layer, as a change to a program does.
func (h *host) rebuildLargeImage(ctx context.Context) error {
	const script = `id=$(docker create "$1" none) && docker cp go.mod "$id:/" && docker commit "$id" "$1" && docker rm "$id"`
	return h.command(ctx, "", "sh", "-c", script, "sh", largeImage)
}

func (h *host) removeLargeImage(ctx context.Context) error {
	if !h.hasLargeImage {
		return nil
	}
	h.hasLargeImage = false
	return h.command(ctx, "", "docker", "image", "rm", largeImage)
}
