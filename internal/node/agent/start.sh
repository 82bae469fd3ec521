#!/bin/bash
# Runs as PID 1 before the image's own command, in a node whose /var is a volume that Docker left empty.
# Docker would have copied half a gigabyte of container images into it. They are used where they are
# instead, which also lets all nodes share one copy in memory.
set -euo pipefail

images=var/lib/containerd/io.containerd.content.v1.content
filled=/var/lib/capdock/filled
# A bind mount of the root shows what the volume hides.
beneath=/run/capdock-image
mkdir -p $beneath
# On an engine that remaps users, these belong to someone else, and would run as that user.
chown root:root /bin/mount /bin/umount
mount --bind / $beneath

if [[ ! -e $filled ]]; then
  tar --create --directory $beneath --exclude "$images/*" var | tar --extract --directory /
  install -D /dev/null $filled
fi
[[ ! -d $beneath/$images ]] || mount --bind $beneath/$images /$images

umount $beneath
rmdir $beneath
exec "$@"
