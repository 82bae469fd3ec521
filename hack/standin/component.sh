#!/usr/bin/env bash
# component.sh IMAGE assembles a stand-in for an image that runs one program, chosen by the image's name.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"

image=$1 name=${1##*/}
tag=${name##*:} name=${name%%:*}
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

# add_debian NAME PACKAGES
add_debian() {
  local cached=$CACHE/roots/$1
  if [[ ! -e $cached.complete ]]; then
    debian_root "$cached" extract "$2,base-files"
    touch "$cached.complete"
  fi
  cp -a "$cached/." "$root"
}

case $name in
  kube-*)
    binaries=$(kubernetes_binaries "$tag")
    if [[ $name == kube-proxy ]]; then
      add_debian kube-proxy iptables,nftables,conntrack,ipset
      for command in ip{,6}tables{,-save,-restore}; do ln -sf xtables-nft-multi "$root/usr/sbin/$command"; done
    else
      # conda-forge's binaries name a loader although they load no library.
      install -D /lib64/ld-linux-x86-64.so.2 "$root/lib64/ld-linux-x86-64.so.2"
    fi
    install -D "$binaries/$name" "$root/usr/local/bin/$name"
    ;;
  local-path-helper)
    add_debian busybox busybox-static
    for command in sh mkdir rm; do ln -sf busybox "$root/usr/bin/$command"; done
    install -d "$root/usr/local/bin"
    ln -s /usr/bin/sh "$root/usr/local/bin/$name"
    ;;
  *)
    "$ROOT/hack/tools.sh" "$name"
    install -D "$BIN/$name" "$root/usr/local/bin/$name"
    ;;
esac
install -d -m 1777 "$root/tmp"
tar -C "$root" -c . | docker import --change "LABEL capdock.io/stand-in=$STAND_IN" \
  --change "ENTRYPOINT [\"/usr/local/bin/$name\"]" --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' - "$image" >/dev/null
