package node

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/pkg/container"
)

//go:embed upgrade.sh
var upgradeScript string

// needlessImages prints a pattern for each image that a node has already or, as a worker, never runs.
const needlessImages = `ctr --namespace k8s.io images list --quiet | sed '/[/]pause:/d; s/.*/^&$/'
printf '%s\n' ^sha256: ^import-
[ -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || printf '/%s[-:]\n' etcd kube-apiserver kube-controller-manager kube-scheduler`

// A node image keeps its images in containerd's store, which only containerd can read. The pause image
// is always among those exported, since an export of none is an error.
const exportImages = `containerd >/dev/null 2>&1 &
timeout 60 sh -c 'until ctr version >/dev/null 2>&1; do sleep 0.1; done' || { echo "containerd does not start in the image" >&2 && exit 1; }
ctr --namespace k8s.io images export - $(ctr --namespace k8s.io images list --quiet | grep --invert-match --regexp "$0")`

// Version returns the version of Kubernetes that the node has. It changes when an upgrade is complete.
func (n Node) Version(ctx context.Context) (string, error) {
	version, err := n.Exec(ctx, "cat", "/kind/version")
	return strings.TrimSpace(version), err
}

// Upgrade takes Kubernetes' binaries and images from a node image, and runs "kubeadm upgrade".
// patches is the user's directory of kubeadm patches, if any. It is safe to repeat at any point.
func (n Node) Upgrade(ctx context.Context, imageID, version, patches string) error {
	needless, err := n.Exec(ctx, "sh", "-c", needlessImages)
	if err != nil {
		return err
	}
	images := []string{"sh", "-c", exportImages, strings.TrimSpace(needless)}
	if err := pipeTask(ctx, n.Engine, container.Task{Image: imageID, Command: images}, func(archive io.Reader) error { return n.importArchive(ctx, archive, "") }); err != nil {
		return fmt.Errorf("copying its images: %w", err)
	}
	patches, kubeletFlags := bootstrap.UpgradeArguments(version, patches)
	binaries := []string{"tar", "--create", "--dereference", "--directory", "/", "usr/bin/kubeadm", "usr/bin/kubelet", "usr/bin/kubectl", "kind/version"}
	if err := pipeTask(ctx, n.Engine, container.Task{Image: imageID, Command: binaries}, func(archive io.Reader) error {
		_, err := n.Engine.Exec(ctx, n.ID, archive, append([]string{"bash", "-c", upgradeScript, "bash", patches}, kubeletFlags...)...)
		return err
	}); err != nil {
		return err
	}
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(upgradedFile, imageID))
}
