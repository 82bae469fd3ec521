#!/usr/bin/env bash
# node.sh IMAGE VERSION assembles a stand-in for kindest/node from Debian 13, kind's own
# entrypoint and units, and conda-forge's Kubernetes binaries.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"

image=$1 version=$2
base=localhost/capdock/node-base:$STAND_IN
work=$(mktemp -d)
builder='' made=()

clean_up() {
  [[ -z $builder ]] || docker rm --force "$builder" >/dev/null
  ((${#made[@]} == 0)) || docker image rm --force "${made[@]}" >/dev/null
  rm -rf "$work"
}
trap clean_up EXIT

"$ROOT/hack/tools.sh" crictl
kubernetes=$(kubernetes_binaries "$version")
kind=$(module_dir sigs.k8s.io/kind)

build_base() {
  local root=$work/base plugin
  debian_root "$root" minbase \
    systemd,systemd-sysv,dbus,containerd,runc,containernetworking-plugins,iptables,nftables,conntrack,iproute2,ethtool,kmod,mount,jq,curl,procps,ca-certificates
  rm -f "$root"/etc/systemd/system/*.wants/* \
    "$root"/usr/lib/systemd/system/{multi-user,local-fs,basic}.target.wants/* \
    "$root"/usr/lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service \
    "$root"/usr/lib/systemd/system/sockets.target.wants/*{udev,initctl}* \
    "$root"/etc/apt/apt.conf.d/*mmdebstrap*
  cp -r --no-preserve=mode "$kind/images/base/files/." "$root"
  chmod +x "$root"/usr/local/bin/* "$root"/kind/bin/*
  echo ReadKMsg=no >>"$root/etc/systemd/journald.conf"

  # Real nodes have these four plugins and no others.
  mkdir -p "$root"/{opt/cni/bin,etc/cni/net.d,etc/kubernetes/manifests,kind/manifests}
  for plugin in ptp host-local portmap loopback; do mv "$root/usr/lib/cni/$plugin" "$root/opt/cni/bin"; done
  rm -rf "$root/usr/lib/cni"
  sed -i '/^version = 2/a [plugins."io.containerd.grpc.v1.cri".cni]\n  bin_dir = "/opt/cni/bin"' "$root/etc/containerd/config.toml"
  ln -s /usr/bin/containerd "$root/usr/local/bin/containerd"
  install "$BIN/crictl" "$root/usr/local/bin"
  chroot "$root" sh -c 'ctr oci spec | jq "del(.process.rlimits)"' >"$root/etc/containerd/cri-base.json"

  # Without CAP_SYS_RESOURCE, limits cannot be raised nor OOM scores lowered.
  sed -i '/^Limit/d; /^OOMScoreAdjust/d' "$root/etc/systemd/system/containerd.service"
  sed -i 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' "$root/etc/containerd/config.toml"

  systemctl_in_root() { SYSTEMD_LOG_LEVEL=err chroot "$root" systemctl --quiet "$@"; }
  systemctl_in_root enable kubelet.service containerd.service undo-mount-hacks.service
  systemctl_in_root mask systemd-binfmt.service
  tar -C "$root" -c . | docker import - "$base" >/dev/null
}

docker image inspect "$base" >/dev/null 2>&1 || build_base

mapfile -t components < <("$kubernetes/kubeadm" config images list --kubernetes-version "$version" 2>/dev/null)
storage=$kind/pkg/build/nodeimage/const_storage.go
provisioner=$(sed -n 's/^const storageProvisionerImage = "\(.*\)"/\1/p' "$storage")
helper=$(sed -n 's/^const storageHelperImage = "\(.*\)"/\1/p' "$storage")
components+=("$provisioner" "$helper")
# An upgrade keeps the cluster's CoreDNS, which a real node would then pull.
for other in "${KUBERNETES_VERSIONS[@]}"; do
  [[ $other != "$version" ]] || continue
  components+=("$("$(kubernetes_binaries "$other")/kubeadm" config images list --kubernetes-version "$other" 2>/dev/null | grep coredns)")
done
for component in "${components[@]}"; do
  [[ $component != */pause:* ]] || pause=$component
  # An image that the engine has already may be the user's, and is used as it is.
  ! docker image inspect "$component" >/dev/null 2>&1 || continue
  made+=("$component")
  "$ROOT/hack/standin/component.sh" "$component"
done

builder=$(docker run --detach --privileged --network none "$base" sleep infinity)
for name in kubeadm kubelet kubectl; do docker cp --quiet --follow-link "$kubernetes/$name" "$builder:/usr/bin/$name"; done
# kind keeps the storage manifest as a Go constant.
sed -e '1,/^const defaultStorageManifest/d' -e '/^`/,$d' -e "s|\` + storageProvisionerImage + \`|$provisioner|" -e "s|\` + storageHelperImage + \`|$helper|" "$storage" |
  docker exec --interactive "$builder" tee /kind/manifests/default-storage.yaml >/dev/null
# shellcheck disable=SC2016 # Expanded in the container.
docker save "${components[@]}" | docker exec --interactive "$builder" bash -euc '
  echo -n "$1" >/kind/version
  sed -i "s|sandbox_image = .*|sandbox_image = \"$2\"|" /etc/containerd/config.toml
  containerd </dev/null >/dev/null 2>&1 &
  until ctr version >/dev/null 2>&1; do sleep 0.2; done
  ctr --namespace k8s.io images import --all-platforms --no-unpack - >/dev/null
  kill $! && wait' bash "$version" "$pause"
docker commit --change "LABEL capdock.io/stand-in=$STAND_IN" --change 'STOPSIGNAL SIGRTMIN+3' \
  --change 'ENV container=docker PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
  --change 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' --change 'CMD []' "$builder" "$image" >/dev/null
