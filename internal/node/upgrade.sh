# shellcheck shell=bash
# upgrade.sh PATCHES [KUBELET_FLAG...] upgrades this node to the binaries in the archive on standard input.
set -euo pipefail

stage=/var/lib/capdock/upgrade
log=/var/log/capdock/upgrade.log
patches=$1
shift

# A manager that was restarted asks again while the last attempt goes on.
exec 9>/run/capdock/upgrade.lock
flock 9
rm -rf $stage
mkdir -p $stage
tar --extract --directory $stage
if cmp -s $stage/kind/version /kind/version && cmp -s $stage/usr/bin/kubelet /usr/bin/kubelet; then
  exec rm -rf $stage
fi
kubeadm=$stage/usr/bin/kubeadm

# The control plane's provider has put the version in kubeadm's ConfigMap, so every node, the first too,
# runs "upgrade node". That provider also upgrades the add-ons, as it does when machines are replaced.
arguments=("--ignore-preflight-errors=SystemVerification,ImagePull")
[[ ! -d $patches ]] || arguments+=("--patches=$patches")
[[ $($kubeadm upgrade node --help) != *$'\n'addon\ * ]] || arguments+=(--skip-phases=addon)
if ! $kubeadm upgrade node "${arguments[@]}" >$log 2>&1 9>&-; then
  grep -v -e '^To see the stack trace' -e '^[IW][0-9]' $log | tail -n 5
  echo "kubeadm's whole output is in $log"
  exit 1
fi

for flag; do
  grep -qF -- "${flag%%=*}=" /var/lib/kubelet/kubeadm-flags.env || sed -i "s|\"\$| $flag\"|" /var/lib/kubelet/kubeadm-flags.env
done
for file in usr/bin/{kubeadm,kubelet,kubectl}; do
  # By rename, which a running program allows.
  cp "$stage/$file" "/$file.new"
  mv "/$file.new" "/$file"
done
systemctl restart kubelet

# Cluster API goes on to the next machine as soon as this one is done.
reported() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 5s get "node/$name" --output 'jsonpath={.status.nodeInfo.kubeletVersion}'; }
name=$(sed -n 's/.*--hostname-override=\([^ "]*\).*/\1/p' /var/lib/kubelet/kubeadm-flags.env)
name=${name:-$HOSTNAME}
version=$(kubelet --version)
SECONDS=0
until [[ $(reported 2>>$log) == "${version##* }" ]]; do
  ((SECONDS < 120)) || { echo 'the new kubelet has not reported to the cluster; see "journalctl -u kubelet" in the node' && exit 1; }
  sleep 0.5
done
cp $stage/kind/version /kind/version
rm -rf $stage
