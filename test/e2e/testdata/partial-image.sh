#!/bin/sh
# partial-image.sh IMAGE FILE exports an image under an index that also lists a platform whose content is not there.
set -eu
mkdir "$2.d"
cd "$2.d"
docker save "$1" | tar --extract
jq --arg arch "$(docker inspect --format '{{.Architecture}}' "$1")" '.manifests |= [
  (.[0] | del(.annotations) | .platform = {os: "linux", architecture: $arch}),
  {mediaType: .[0].mediaType, digest: ("sha256:" + "0" * 64), size: 500, platform: {os: "linux", architecture: "s390x"}}]' index.json >both
digest=$(sha256sum both | cut -c -64)
jq --arg digest "sha256:$digest" --argjson size "$(wc -c <both)" \
  '.manifests |= [{mediaType: "application/vnd.oci.image.index.v1+json", $digest, $size, annotations: .[0].annotations}]' index.json >top
mv both "blobs/sha256/$digest"
mv top index.json
tar --create --file "$2" blobs index.json oci-layout
