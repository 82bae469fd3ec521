#!/usr/bin/env bash
# Runs a kind management cluster with stock Cluster API and this provider as pods, installed by
# "clusterctl init". Everything is built from source, so it needs no registry.
#
#   testbed.sh up | down
#   testbed.sh build | create | load | init | await    the steps of "up", which the benchmark times apart
#
# PROVIDER=capd installs upstream's CAPD instead, and TESTBED names another cluster.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

TESTBED=${TESTBED:-testbed} PROVIDER=${PROVIDER:-capdock}
NAME=capdock-$TESTBED
NODE=$NAME-control-plane
WORK=$BIN/testbed
export KUBECONFIG=$BIN/$TESTBED.kubeconfig
ARCH=$(go env GOARCH)
CAPI_VERSION=$(cluster_api_version)
MANAGER_ARCHIVE=dist/manager-linux-$ARCH.tar

# Each of Cluster API's providers: clusterctl's name, its type, its folder in the repository, and its package.
CAPI_PROVIDERS=(
  "cluster-api CoreProvider cluster-api core"
  "kubeadm BootstrapProvider bootstrap-kubeadm bootstrap/kubeadm"
  "kubeadm ControlPlaneProvider control-plane-kubeadm controlplane/kubeadm"
)
CONFIG=$BIN/clusterctl.yaml
if [[ $PROVIDER == capd ]]; then
  CAPI_PROVIDERS+=("docker InfrastructureProvider infrastructure-docker test/infrastructure/docker")
  CONFIG=$BIN/clusterctl-capd.yaml
fi

exists() { docker container inspect "$NODE" >/dev/null 2>&1; }

# connect writes the kubeconfig and waits for the API server, which may be starting.
connect() {
  local deadline=$((SECONDS + 120))
  until kind export kubeconfig --quiet --name "$NAME" && in_engine kubectl get --raw /readyz >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return
    sleep 1
  done
}

load_archive() { docker exec --interactive "$NODE" ctr --namespace k8s.io images import - <"$1" >/dev/null; }

# build_command NAME TAG PACKAGE writes an image of a command to $WORK/images/NAME.tar.
build_command() {
  local binary=$WORK/binaries/$1 archive=$WORK/images/$1.tar
  log "building $1"
  GOOS=linux go build -ldflags "$(cluster_api_ldflags)" -o "$binary" "$3"
  binary_image "localhost/capdock/$1:$2" "$binary" /manager
  mkdir -p "${archive%/*}"
  docker save --output "$archive" "localhost/capdock/$1:$2"
  docker image rm "localhost/capdock/$1:$2" >/dev/null
}

write_clusterctl_config() {
  local provider name type folder package release
  if [[ $PROVIDER == capd ]]; then echo providers:; else cat dist/clusterctl.yaml; fi >"$CONFIG"
  for provider in "${CAPI_PROVIDERS[@]}"; do
    read -r name type folder package <<<"$provider"
    release=$WORK/$folder/$CAPI_VERSION
    if [[ ! -e $release/metadata.yaml ]]; then
      mkdir -p "$release"
      kustomize build "$(go list -f '{{.Dir}}' "sigs.k8s.io/cluster-api/$package")/config/default" 2>/dev/null |
        sed -E "s|image: gcr.io/.*|image: localhost/capdock/$folder:$CAPI_VERSION|; s|imagePullPolicy: Always|imagePullPolicy: Never|" \
          >"$release/components.yaml"
      install -m 644 "$(module_dir sigs.k8s.io/cluster-api)/metadata.yaml" "$release"
    fi
    printf '  - name: %s\n    type: %s\n    url: "%s"\n' "$name" "$type" "$release/components.yaml" >>"$CONFIG"
  done
  install -D -m 644 hack/testbed/cert-manager.yaml "$WORK/cert-manager/v0.0.0/cert-manager.yaml"
  cat >>"$CONFIG" <<YAML
cert-manager:
  url: "$WORK/cert-manager/v0.0.0/cert-manager.yaml"
  version: v0.0.0
CLUSTER_TOPOLOGY: "true"
EXP_RUNTIME_SDK: "true"
EXP_IN_PLACE_UPDATES: "true"
EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION: "true"
EXP_MACHINE_TAINT_PROPAGATION: "true"
CLUSTERCTL_DISABLE_VERSIONCHECK: "true"
YAML
}

create_cluster() {
  local socket=/var/run/docker.sock
  # Docker Desktop takes the usual path for the socket inside its VM, wherever the client's is.
  [[ ${DOCKER_HOST:-} != unix://* || $(docker info --format '{{.OperatingSystem}}') == "Docker Desktop" ]] || socket=${DOCKER_HOST#unix://}
  in_engine kind create cluster --name "$NAME" --image "kindest/node:${KUBERNETES_VERSIONS[0]}" --config - <<YAML
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  # A stand-in node image has no kindnetd, and a single node needs only a CNI file.
  disableDefaultCNI: true
nodes:
  - role: control-plane
    extraMounts:
      - {hostPath: "$socket", containerPath: /var/run/docker.sock}
YAML
  docker cp --quiet hack/testbed/cni.json "$NODE:/etc/cni/net.d/10-testbed.conflist"
}

build_provider() {
  hack/tools.sh kubectl clusterctl kind
  hack/images.sh
  hack/release.sh "$ARCH"
  write_clusterctl_config
}

build_cluster_api() {
  local provider folder package
  build_command issuer testbed ./hack/testbed/issuer
  for provider in "${CAPI_PROVIDERS[@]}"; do
    read -r _ _ folder package <<<"$provider"
    build_command "$folder" "$CAPI_VERSION" "sigs.k8s.io/cluster-api/$package"
  done
}

load_images() {
  local provider folder
  [[ $PROVIDER == capd ]] || load_archive "$MANAGER_ARCHIVE"
  load_archive "$WORK/images/issuer.tar"
  for provider in "${CAPI_PROVIDERS[@]}"; do
    read -r _ _ folder _ <<<"$provider"
    load_archive "$WORK/images/$folder.tar"
  done
}

install_providers() { in_engine clusterctl init --config "$CONFIG" --infrastructure docker --wait-providers; }

update_provider() {
  log "updating the provider"
  load_archive "$MANAGER_ARCHIVE"
  in_engine clusterctl generate provider --config "$CONFIG" --infrastructure "docker:$VERSION" |
    in_engine kubectl apply --server-side --force-conflicts --filename - >/dev/null
  in_engine kubectl --namespace capd-system rollout restart deployment/capd-controller-manager
  in_engine kubectl --namespace capd-system rollout status deployment/capd-controller-manager --timeout 3m
}

# A ready pod is not yet a reachable webhook.
await_webhooks() {
  local deadline=$((SECONDS + 300)) manifest output
  in_engine kubectl wait deployments --all --all-namespaces --for condition=Available --timeout 5m >/dev/null
  manifest=$(in_engine clusterctl generate cluster testbed-probe --config "$CONFIG" --kubernetes-version "${KUBERNETES_VERSIONS[0]}")
  until output=$(in_engine kubectl create --dry-run=server --filename - <<<"$manifest" 2>&1); do
    ((SECONDS < deadline)) || die "the providers' webhooks do not answer: $output"
    sleep 1
  done
}

up() {
  build_provider

  # The node remembers what was installed in it. Without that record, its setup was cut short.
  local installed='' wanted
  wanted=$(cat "$BIN/linux-$ARCH/manager" "dist/infrastructure-docker/$VERSION/infrastructure-components.yaml" | cksum)
  if exists; then
    installed=$(docker cp "$NODE:/kind/capdock-installed" - 2>/dev/null | tar -xO 2>/dev/null) || kind delete cluster --name "$NAME"
  fi
  exists || create_cluster
  docker start "$NODE" >/dev/null
  connect || die "the management cluster does not answer; remove it with \"make down\""

  if [[ -z $installed ]]; then
    build_cluster_api
    load_images
    install_providers
  elif [[ $installed != "$wanted" ]]; then
    update_provider
  fi
  docker exec --interactive "$NODE" tee /kind/capdock-installed <<<"$wanted" >/dev/null
  await_webhooks
  log "the management cluster is ready; its kubeconfig is bin/$TESTBED.kubeconfig"
}

# Workload clusters go first, while their controllers are there to remove their containers.
down() {
  exists || return 0
  hack/tools.sh kubectl kind
  if ! { docker start "$NODE" >/dev/null && connect && in_engine kubectl delete clusters --all --all-namespaces --timeout 5m; }; then
    log "could not delete the workload clusters; see \"Leftovers\" in docs/troubleshooting.md"
  fi
  kind delete cluster --name "$NAME"
}

use_engine
case ${1:-} in
  up) up ;;
  down) down ;;
  build)
    build_provider
    build_cluster_api
    ;;
  create) create_cluster ;;
  load) load_images ;;
  init) install_providers ;;
  await) await_webhooks ;;
  *) die "usage: $0 up | down | build | create | load | init | await" ;;
esac
