#!/bin/sh
# small-disk.sh VOLUMES puts an engine's new volumes on a disk of 64 KiB. Those that it has stay where they are.
set -eu
old=$(mktemp -d)
mount --bind "$1" "$old"
mount --make-private "$old"
mount -t tmpfs -o size=64k small-disk "$1"
for volume in "$old"/*/; do
  mkdir "$1/$(basename "$volume")"
  mount --bind "$volume" "$1/$(basename "$volume")"
done
umount "$old"
rmdir "$old"
