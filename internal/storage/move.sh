# shellcheck shell=bash
# move.sh to-cluster|to-node [NAME...] moves volume directories, by default all, between a node's /var at /node and
# the cluster's Docker volume at /cluster. It can be interrupted and repeated: a directory appears only when complete.
set -euo pipefail
shopt -s nullglob

source=/node/local-path-provisioner target=/cluster
if [[ $1 == to-node ]]; then
  # Docker creates an empty volume in place of one that was removed.
  [[ -d /node/lib/capdock ]] || { echo "the node's volume no longer exists" >&2 && exit 1; }
  target=$source source=/cluster
fi
shift
exec {lock}</cluster
flock "$lock"
cd "$source" 2>/dev/null || exit 0
(($#)) || set -- *

mkdir -p "$target"
for name; do
  [[ -e $name ]] || continue
  if [[ ! -e $target/$name ]]; then
    rm -rf "$target/.incomplete"
    cp --archive --reflink=auto -- "$name" "$target/.incomplete"
    sync --file-system "$target"
    mv "$target/.incomplete" "$target/$name"
    sync "$target"
  fi
  rm -rf .moved
  mv -- "$name" .moved
  rm -rf .moved
done
