#!/usr/bin/env bash
# Builds the command as it was at each format version of its stored data, into bin/capdock-format-VERSION.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

# Add a commit here whenever a release changes what is stored.
declare -A commits=([1]=2e60602)

mkdir -p "$BIN"
for version in "${!commits[@]}"; do
  commit=${commits[$version]}
  directory=$CACHE/releases/$commit
  if [[ ! -x $directory/capdock ]]; then
    git -C "$ROOT" cat-file -e "$commit" || die "commit $commit is not in this clone; run \"git fetch --unshallow\""
    log "building commit $commit"
    mkdir -p "$directory/source"
    git -C "$ROOT" archive "$commit" | tar -x -C "$directory/source"
    go -C "$directory/source" build -buildvcs=false -o "$directory/capdock" ./cmd/capdock
    rm -r "$directory/source"
  fi
  ln -sf "$directory/capdock" "$BIN/capdock-format-$version"
done
