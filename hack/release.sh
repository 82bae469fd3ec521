#!/usr/bin/env bash
# release.sh [ARCH...] writes a clusterctl repository to dist/, with the manager image for each
# architecture. VERSION and IMAGE name the release and its image.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
hack/tools.sh kustomize

repository=$ROOT/dist/infrastructure-docker/$VERSION
rm -rf "$repository"
mkdir -p "$repository"
kustomize build config | sed "s|image: manager-image|image: $IMAGE|" >"$repository/infrastructure-components.yaml"
cp metadata.yaml templates/*.yaml "$repository"
cat >dist/clusterctl.yaml <<YAML
providers:
  - name: docker
    type: InfrastructureProvider
    url: "$repository/infrastructure-components.yaml"
YAML

(($#)) || exit 0
use_engine
for arch; do
  GOOS=linux GOARCH=$arch go build -ldflags '-s -w' -o "$BIN/linux-$arch/manager" ./cmd/manager
  # Each archive has the same tag inside, which the engine should not be left with.
  binary_image "$IMAGE" "$BIN/linux-$arch/manager" /manager "$arch"
  docker save --output "dist/manager-linux-$arch.tar" "$IMAGE"
  docker image rm "$IMAGE" >/dev/null
done
log "wrote dist/"
