#!/bin/bash
# Runs in a node, under systemd. It records what happens in $status, where the controller
# reads it, and then announces it on the console, which the controller follows.
set -uo pipefail
shopt -s nullglob

state=/var/lib/capdock
status=$state/status
work=/run/capdock
export HOME=/root
mkdir -p $status
install -d -m 700 $work /var/log/capdock

announce() { echo "capdock: $*" >/dev/console; }

# record NAME writes standard input to a status file, whole or not at all.
record() {
  cat >$state/record.new && sync $state/record.new && mv $state/record.new "$status/$1"
}

# Each step has a shell of its own, so "exit" ends only that step. Variables and the working
# directory carry over, as they do in cloud-init's single script.
run_step() {
  local input=$1/input
  [[ -e $input ]] || input=/dev/null
  # shellcheck disable=SC2016 # Expanded by the inner shell.
  /bin/sh -c 'trap "export -p >$1" EXIT; . "$1"; cd "$PWD"; set -a; . "$2"' \
    sh $work/environment "$1/command" <"$input" >"$2" 2>&1
}

run_steps() {
  local step log
  : >$work/environment
  for step; do
    log=/var/log/capdock/step-${step##*/}.log
    printf '%s\n%s\n' "$log" "$(<"$step/name")" >$work/current
    announce "running $(<"$step/name")"
    run_step "$step" "$log" || return
  done
}

# A node image's containers come packed. This unpacks those that the node is about to run, while it
# waits for its data or kubeadm makes keys. The kubelet does whatever is left undone.
unpack() {
  local wanted='pause|kube-proxy' snapshotter digest
  # Only a control-plane node has this variable.
  [[ ! -v KUBECONFIG ]] || wanted='pause|etcd|kube-.*|coredns/coredns'
  snapshotter=$(sed -n 's/^ *snapshotter = "\(.*\)"/\1/p' /etc/containerd/config.toml | head -n 1)
  ctr --namespace k8s.io images list "name~=\"^registry.k8s.io/($wanted):\"" | tail -n +2 | while read -r _ _ digest _; do
    ctr --namespace k8s.io snapshots unpack --snapshotter "$snapshotter" "$digest"
  done
}

boot() {
  local script marker steps=()
  # Addresses other than the pinned one may differ at the next boot. The image's entrypoint
  # would then renew certificates from a file that only kind writes.
  rm -f /kind/old-ipv4 /kind/old-ipv6
  if [[ -e $status/outcome && $(head -n 1 $status/outcome) == succeeded ]]; then
    for marker in "$state"/steps/*/every-boot; do steps+=("${marker%/*}"); done
    timeout 60 "$0" steps "${steps[@]}" || announce "a boot step failed; see /var/log/capdock"
  fi
  for script in /etc/capdock/boot.d/*; do
    bash "$script" || announce "$script failed; see journalctl -u capdock-boot"
  done
  if [[ ! -e $status/booted ]]; then unpack & fi
  touch $status/booted
  announce booted
}

bootstrap() {
  local result log step seconds
  if [[ -e $status/outcome ]]; then
    :
  elif [[ -e $status/started ]]; then
    echo "was interrupted by a restart of the node" | record outcome
  elif record started </dev/null; then
    seconds=$(<$state/timeout)
    SECONDS=0
    timeout --kill-after 5 "$seconds" "$0" steps "$state"/steps/*
    result="failed with exit status $?"
    if [[ $result == *" 0" ]]; then
      # The files, keys among them, are in place now.
      rm -f "$state"/steps/*/input
      echo succeeded | record outcome
    else
      ((SECONDS < seconds)) || result="timed out after ${seconds}s (spec.bootstrapTimeout)"
      { read -r log && read -r step; } <$work/current
      # systemctl and kubeadm report only that containerd is down, not why.
      systemctl is-active --quiet containerd || /etc/capdock/monitor.sh print-unit-error containerd >>"$log"
      # Without the first line, which may be cut where a secret could no longer be recognised.
      { printf '%s\n%s\n%s\n' "$result" "$step" "$log" && { echo && cat "$log"; } | tail -c 16384 | tail -n +2; } | record outcome
    fi
  fi
  announce "bootstrap finished"
}

case $1 in
  boot) boot ;;
  bootstrap) bootstrap ;;
  steps) run_steps "${@:2}" ;;
esac
