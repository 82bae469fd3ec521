#!/bin/bash
# Detects a crash loop of containerd, the kubelet or a control plane component, records the component's own error
# in $crash_file, and announces each change on the console. On a healthy node it starts no process.
#
#   monitor.sh run | record-exit UNIT | print-unit-error UNIT

set -uo pipefail
shopt -s nullglob

status=/var/lib/capdock/status
crash_file=$status/crash
exits=/run/capdock-exits
reported=''
declare -A known_logs inspect_until failure_count first_failure last_lifetime last_failed_id counted

# print_errors prints the last error of the log on stdin, with its indented continuation lines. If no line looks
# like an error, it prints the last three.
print_errors() {
  awk '
    /^(F[0-9][0-9][0-9][0-9] |[Ee]rror|panic|containerd: |flag provided)|command failed|level"?[=:]"?(fatal|panic)/ {
      error = $0; remaining = 10; next
    }
    remaining > 0 && /^[ \t]/ { error = error "\n" $0; remaining--; next }
    { remaining = 0; first = second; second = third; third = $0 }
    END { print error != "" ? error : first "\n" second "\n" third }' | cut --characters -4096
}

print_unit_error() { journalctl --output cat --lines 1000 "_SYSTEMD_UNIT=$1.service" | print_errors; }

# is_unit_crashing UNIT is true after three failures over at least 10 s, until 10 s after the last.
is_unit_crashing() {
  local times time recent=()
  [[ -s $exits/$1 ]] || return 1
  mapfile -t times <"$exits/$1"
  for time in "${times[@]}"; do ((EPOCHSECONDS - time > 30)) || recent+=("$time"); done
  ((${#recent[@]} < 3 || recent[-1] - recent[0] < 10 || EPOCHSECONDS - recent[-1] > 10)) || return 0
  ((${#recent[@]})) || : >"$exits/$1"
  return 1
}

# get_max_lifetime prints for how many seconds a container may have run if its exit is to count as a crash. An API
# server exits after 20 s without etcd, which is normal while etcd's image is pulled or a running cluster lacks quorum.
get_max_lifetime() {
  local etcd_logs=(/var/log/pods/kube-system_etcd-*/etcd/*.log)
  if [[ ! -e $status/outcome && (${#etcd_logs[@]} != 0 || ! -e /etc/kubernetes/manifests/etcd.yaml) ]]; then
    echo 60
  else
    echo 10
  fi
}

# is_pod_crashing COMPONENT is true after three consecutive failures, or two and 18 s in which it has not recovered.
is_pod_crashing() {
  local name=$1 logs=(/var/log/pods/kube-system_"$1"-*/"$1"/[1-9]*.log) id state='' code reason started finished
  # The kubelet adds a log file at each restart.
  [[ ${logs[*]} == "${known_logs[$name]:-}" ]] || known_logs[$name]=${logs[*]} inspect_until[$name]=$((EPOCHSECONDS + 70))
  [[ $reported == "$name" ]] || ((EPOCHSECONDS < ${inspect_until[$name]:-0})) || return 1

  for id in $(crictl ps --all --quiet --name "^$name\$" 2>/dev/null | tac); do
    read -r state code started finished reason < <(crictl inspect "$id" 2>/dev/null |
      jq --raw-output '.status | "\(.state) \(.exitCode) \(.startedAt) \(.finishedAt) \(.reason)"') || continue
    [[ $state == CONTAINER_EXITED && ! -v counted[$id] ]] || continue
    counted[$id]=true
    finished=$(date --date "$finished" +%s)
    [[ $reason != StartError ]] || started=@$finished
    last_lifetime[$name]=$((finished - $(date --date "$started" +%s)))
    # "Unknown" follows a restart of the node. SIGKILL or SIGTERM comes from the kubelet, whose probe a slow node can fail.
    if ((code == 0 || last_lifetime[$name] > $(get_max_lifetime))) || [[ $reason == Unknown ]] ||
      [[ $code =~ ^(137|143)$ && $reason != OOMKilled ]]; then
      failure_count[$name]=0
      continue
    fi
    ((${failure_count[$name]:-0})) || first_failure[$name]=$finished
    failure_count[$name]=$((${failure_count[$name]:-0} + 1)) last_failed_id[$name]=$id
  done

  if [[ $state == CONTAINER_RUNNING ]]; then
    ((EPOCHSECONDS - $(date --date "$started" +%s) < ${last_lifetime[$name]:-0} + 10)) || failure_count[$name]=0
  fi
  local count=${failure_count[$name]:-0}
  [[ $reported != "$name" || $count == 0 || -z $state ]] || return 0
  [[ $state == CONTAINER_EXITED ]] && ((count >= 3 || (count == 2 && EPOCHSECONDS - first_failure[$name] >= 18)))
}

print_pod_error() {
  crictl logs --tail 1000 "${last_failed_id[$1]}" 2>&1 | print_errors
  crictl inspect "${last_failed_id[$1]}" | jq --raw-output '.status | select(.reason != "Error") | "\(.reason) \(.message)"'
}

# print_start_error COMPONENT succeeds if the kubelet has twice failed to create the component's first container.
print_start_error() {
  local logs=(/var/log/pods/kube-system_"$1"-*/"$1"/*.log) errors
  [[ ! -e $status/outcome && -e /etc/kubernetes/manifests/$1.yaml && ${#logs[@]} == 0 ]] || return 1
  ((SECONDS > 15)) || return 1
  mapfile -t errors < <(journalctl --output cat --lines 2000 _SYSTEMD_UNIT=kubelet.service | tr -d "\\\\" |
    grep --only-matching --extended-regexp "\"$1\" with (ErrImagePull|InvalidImageName|CreateContainer).*")
  ((${#errors[@]} >= 2)) && echo "${errors[-1]:0:4096}"
}

# report_crash COMPONENT COMMAND... records the output of COMMAND once for each crash loop, so that status does not change.
report_crash() {
  [[ $1 != "$reported" ]] || return 0
  reported=$1
  { echo "$1" && "${@:2}"; } >$status/../crash.new
  chmod 600 $status/../crash.new
  mv $status/../crash.new $crash_file
  echo "capdock: crash status changed" >/dev/console
}

# Each component is checked before those that depend on it.
check_components() {
  local name error
  for name in containerd kubelet; do
    if is_unit_crashing $name; then
      report_crash $name print_unit_error $name
      return
    fi
  done
  for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    if is_pod_crashing $name; then
      report_crash $name print_pod_error $name
      return
    elif [[ ! -e $status/outcome && -e /etc/kubernetes/manifests/$name.yaml ]] && error=$(print_start_error $name); then
      report_crash $name echo "$error"
      return
    fi
  done
  report_crash '' true
}

case $1 in
  record-exit)
    [[ $SERVICE_RESULT == success ]] || { mkdir -p $exits && echo "$EPOCHSECONDS" >>"$exits/$2"; }
    ;;
  print-unit-error) print_unit_error "$2" ;;
  run)
    mkdir -p $status
    # A record from before a restart of the node is cleared by the first check.
    [[ ! -e $crash_file ]] || read -r reported <$crash_file
    # Reading a pipe that stays empty waits without starting a process.
    exec {timer}<> <(:)
    while true; do
      check_components
      read -r -t 2 -u "$timer"
    done
    ;;
esac
