# shellcheck shell=bash
# reserve.sh MILLI_CPUS MEMORY_BYTES makes the kubelet allocate no more than that; 0 is all. A kubelet sees the
# whole host whatever its container's limits, so it is told that the rest is reserved.
set -euo pipefail

# The rest is worked out at each start, since an engine's VM can be resized. The flag goes last, where it wins.
cat >/etc/capdock/kubelet-reserve.sh <<'SCRIPT'
cpu=$(($(getconf _NPROCESSORS_ONLN) * 1000 - $1))
read -r _ kibibytes _ </proc/meminfo
memory=$((kibibytes * 1024 - $2))
echo "KUBELET_EXTRA_ARGS=$KUBELET_EXTRA_ARGS --system-reserved=cpu=$(($1 > 0 && cpu > 0 ? cpu : 0))m,memory=$(($2 > 0 && memory > 0 ? memory : 0))" >/run/capdock-kubelet.env
SCRIPT
mkdir -p /etc/systemd/system/kubelet.service.d
cat >/etc/systemd/system/kubelet.service.d/99-capdock-reserve.conf <<UNIT
[Service]
EnvironmentFile=-/run/capdock-kubelet.env
ExecStartPre=/bin/rm -f /run/capdock-kubelet.env
ExecStartPre=/bin/bash /etc/capdock/kubelet-reserve.sh $1 $2
UNIT
systemctl daemon-reload
systemctl try-restart kubelet
