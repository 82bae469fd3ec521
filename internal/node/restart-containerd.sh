# shellcheck shell=bash
# restart-containerd.sh restarts containerd with its unit as it now is, and keeps pods running.
set -euo pipefail

systemctl daemon-reload

# On cgroup v1, systemd at times moves a container's processes out of its devices cgroup. containerd looks for
# them there when it starts, and drops a container that has none. The freezer's record is still right.
for frozen in /sys/fs/cgroup/freezer/kubelet.slice/*/{,*/}*/cri-containerd-*.scope; do
  devices=${frozen/freezer/devices}
  [[ -d $frozen ]] || continue
  ! grep --recursive --quiet --no-messages --include cgroup.procs . "$devices" || continue
  # A container may end meanwhile.
  { mkdir -p "$devices" && while read -r pid; do echo "$pid" >"$devices/cgroup.procs"; done <"$frozen/cgroup.procs"; } || true
done

systemctl restart containerd
timeout 30 sh -c 'until crictl version >/dev/null 2>&1; do sleep 0.1; done'
