#!/usr/bin/env bash
# Writes the generated files. With --check, fails if that changed any.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
hack/tools.sh controller-gen

fingerprint() { find api config internal/management/kinds -type f -print0 | sort -z | xargs -0 cksum; }

before=$(fingerprint)
controller-gen object crd webhook rbac:roleName=manager \
  paths='{./api/...,./controllers/...,./internal/inplace,./internal/webhooks,./cmd/...}' \
  output:crd:dir=config/crd output:webhook:dir=config/webhook output:rbac:dir=config/rbac

# The embedded plane's API: ours, and Cluster API's as its Go types and markers describe it.
capi=sigs.k8s.io/cluster-api
controller-gen crd webhook output:stdout \
  paths="{./api/...,./internal/webhooks,$capi/api/...,$capi/core/webhooks/...,$capi/bootstrap/kubeadm/webhooks/...,$capi/controlplane/kubeadm/webhooks/...}" >"$BIN/api.yaml"
# Compressors differ, so the file is replaced only if its content is.
embedded=internal/management/kinds/api.yaml.gz
gzip -dc $embedded 2>/dev/null | cmp -s - "$BIN/api.yaml" || gzip -9nc "$BIN/api.yaml" >$embedded

if [[ ${1:-} == --check ]]; then
  diff <(echo "$before") <(fingerprint) || die "generated files were out of date; commit them as they are now"
fi
