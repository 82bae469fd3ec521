# shellcheck shell=bash
# image-record.sh check|write SOURCE_ID NAME... compares or records which source each image was loaded from.
# Docker and containerd need not agree on an image's id, so a record holds both. It stops matching when either
# of them moves the name to another image.
set -euo pipefail

action=$1 source_id=$2
shift 2
directory=/var/lib/capdock/image-ids
mkdir -p $directory

get_image_id() { crictl inspecti --output go-template --template '{{.status.id}}' "$1" 2>/dev/null; }

for name; do
  record=$directory/$(sha256sum <<<"$name" | cut -c -64)
  if [[ $action == check ]]; then
    [[ $(<"$record") == "$source_id $(get_image_id "$name")" ]] || exit 1
    continue
  fi
  # The CRI plugin registers an imported image asynchronously, and never if it cannot run it.
  SECONDS=0
  until image_id=$(get_image_id "$name"); do
    if ((SECONDS >= 15)); then
      echo "containerd cannot use image $name; check that it is complete and built for linux/$(dpkg --print-architecture)"
      exit 1
    fi
    sleep 0.05
  done
  # An import without unpacking does not look for the layers.
  if [[ $(ctr --namespace k8s.io images check "name==$image_id") == *' incomplete '* ]]; then
    echo "image $name lacks a layer; build or save it again"
    exit 1
  fi
  echo "$source_id $image_id" >"$record"
done
