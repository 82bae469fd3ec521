#!/usr/bin/env bash
# haproxy.sh IMAGE assembles a stand-in from Debian's haproxy. It has no shell on its path, as kindest/haproxy has none.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"

cached=$CACHE/roots/haproxy-coreutils
if [[ ! -d $cached/usr/local/etc/haproxy ]]; then
  debian_root "$cached" extract haproxy,base-files,coreutils,dash
  mv "$cached/usr/bin/dash" "$cached/usr/lib/dash"
  rm -f "$cached"/usr/bin/{sh,bash}
  mkdir -p "$cached"/usr/local/{etc/haproxy,sbin}
fi
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cp -a "$cached/." "$root"

# The official image is unprivileged.
user=99:99
if [[ $1 == kindest/* ]]; then
  # CAPD starts this one before it writes a configuration, and then asks for more connections
  # than a machine without CAP_SYS_RESOURCE has files for.
  user=0:0
  printf 'defaults\n  timeout client 1s\nfrontend idle\n  bind :6443\n' >"$root/usr/local/etc/haproxy/haproxy.cfg"
  printf '#!/usr/lib/dash\nexec /usr/sbin/haproxy -n 4000 "$@"\n' >"$root/usr/local/sbin/haproxy"
  chmod +x "$root/usr/local/sbin/haproxy"
fi
tar -C "$root" -c . | docker import \
  --change "LABEL capdock.io/stand-in=$STAND_IN" --change "USER $user" \
  --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin' \
  --change 'CMD ["haproxy", "-W", "-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg"]' - "$1" >/dev/null
