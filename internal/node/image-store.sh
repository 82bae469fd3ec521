# shellcheck shell=bash
# image-store.sh list | export | write FILE SIZE runs in a task that has a cluster's image store at /images.
# The files are ordered by modification time, because a later one can reuse a name of an earlier one.
set -euo pipefail
cd /images

list_files() { find . -type f -name '[!.]*' -printf '%T@ %f\n' | sort --numeric-sort | cut -d ' ' -f 2; }

case $1 in
  list) list_files | xargs --no-run-if-empty head --quiet --lines 1 ;;
  export) list_files | tar --create --files-from - ;;
  write)
    new=$(mktemp .XXXXXX)
    trap 'rm -f "$new"' EXIT
    cat >"$new"
    # An interrupted command closes stdin too.
    [[ $(stat --format %s "$new") == "$3" ]] || { echo "received fewer than $3 bytes" >&2 && exit 1; }
    sync "$new"
    mv "$new" "$2"
    ;;
esac
