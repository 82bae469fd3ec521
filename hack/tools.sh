#!/usr/bin/env bash
# Installs the named tools into bin/, at the versions pinned here and in go.mod.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

# go_tool NAME PACKAGE@VERSION keeps each version in the cache, where checkouts share it.
go_tool() {
  local dir=$CACHE/tools/$1-${2##*@}
  if [[ ! -x $dir/$1 ]]; then
    log "building $1"
    GOBIN=$dir go install "$2"
  fi
  ln -sf "$dir/$1" "$BIN/$1"
}

# released_binary NAME takes a Kubernetes binary from conda-forge or, without micromamba,
# from Kubernetes' own downloads.
released_binary() {
  local version=${KUBERNETES_VERSIONS[0]} dir
  if have micromamba; then
    dir=$(kubernetes_binaries "$version")
    ln -sf "$dir/$1" "$BIN/$1"
  elif [[ ! -x $BIN/$1 ]]; then
    curl -fsSL -o "$BIN/$1" "https://dl.k8s.io/release/$version/bin/$(go env GOOS)/$(go env GOARCH)/$1"
    chmod +x "$BIN/$1"
  fi
}

# GoReleaser takes many minutes to build, so conda-forge's is preferred.
goreleaser_tool() {
  local version=2.11.2
  local prefix=$CACHE/tools/goreleaser-$version
  if ! have micromamba; then
    go_tool goreleaser "github.com/goreleaser/goreleaser/v2@v$version"
    return
  fi
  conda_install "$prefix" "goreleaser=$version"
  ln -sf "$prefix/bin/goreleaser" "$BIN/goreleaser"
}

mkdir -p "$BIN"
cd "$ROOT"
for tool; do
  case $tool in
    kubectl | kube-apiserver) released_binary "$tool" ;;
    kind) go build -o "$BIN/kind" sigs.k8s.io/kind ;;
    ginkgo) go build -o "$BIN/ginkgo" github.com/onsi/ginkgo/v2/ginkgo ;;
    clusterctl) go build -o "$BIN/clusterctl" -ldflags "$(cluster_api_ldflags)" sigs.k8s.io/cluster-api/cmd/clusterctl ;;
    etcd | coredns | pause) go -C hack/standin build -ldflags '-s -w' -o "$BIN/$tool" "./$tool" ;;
    local-path-provisioner) go_tool local-path-provisioner github.com/rancher/local-path-provisioner@v0.0.37 ;;
    goreleaser) goreleaser_tool ;;
    crictl) go_tool crictl sigs.k8s.io/cri-tools/cmd/crictl@v1.38.0 ;;
    controller-gen) go_tool controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 ;;
    kustomize) go_tool kustomize sigs.k8s.io/kustomize/kustomize/v5@v5.8.3 ;;
    golangci-lint) go_tool golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0 ;;
    actionlint) go_tool actionlint github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
    gcc) have "$(go env CC)" || apt_install gcc libc6-dev ;;
    shellcheck) have shellcheck || apt_install shellcheck ;;
    *) die "unknown tool $tool" ;;
  esac
done
