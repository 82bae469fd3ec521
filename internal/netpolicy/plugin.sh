#!/bin/bash
# A chained CNI plugin that loads the NetworkPolicy rules with the address of a new pod. With the argument "apply",
# it only loads them. Its input is in $directory:
#
#   table       the nftables table, with empty verdict maps
#   verdicts    lines of DIRECTION/pod/NAMESPACE/UID or DIRECTION/namespace/NAMESPACE, then an nftables verdict
#   pods        lines of ADDRESS NAMESPACE UID, from the API server
#   addresses/  a file with one such line for each address that this plugin has seen, which takes precedence
set -euo pipefail
shopt -s nullglob
directory=/run/capdock/policy

print_elements() {
  local key verdict address namespace uid direction protocol file
  local -A verdicts pods
  while read -r key verdict; do [[ -z $key ]] || verdicts[$key]=$verdict; done <$directory/verdicts
  for file in "$directory/pods" "$directory"/addresses/*; do
    while read -r address key; do [[ -z $address ]] || pods[$address]=$key; done <"$file"
  done
  for address in "${!pods[@]}"; do
    read -r namespace uid <<<"${pods[$address]}"
    protocol=ip
    [[ $address != *:* ]] || protocol=ip6
    echo "add element inet capdock_policy self_$protocol { $address . $address }"
    for direction in ingress egress; do
      verdict=${verdicts[$direction/pod/$namespace/$uid]:-${verdicts[$direction/namespace/$namespace]:-accept}}
      echo "add element inet capdock_policy ${direction}_$protocol { $address : $verdict }"
    done
  done
}

# load_ruleset replaces the table in one transaction.
load_ruleset() {
  { printf 'add table inet capdock_policy\ndelete table inet capdock_policy\n%s\n' "$(<$directory/table)" && print_elements; } >$directory/ruleset
  nft --file $directory/ruleset >&2
}

get_argument() {
  local pattern="(^|;)$1=([^;]*)"
  [[ $CNI_ARGS =~ $pattern ]] && echo "${BASH_REMATCH[2]}"
}

exec {lock}>$directory.lock
flock "$lock"
case ${1:-$CNI_COMMAND} in
  apply) load_ruleset ;;
  ADD)
    result=$(jq --compact-output .prevResult)
    # The last policy may have been deleted since containerd read the configuration.
    if [[ -d $directory ]]; then
      pod="$(get_argument K8S_POD_NAMESPACE) $(get_argument K8S_POD_UID)"
      for address in $(jq --raw-output '.ips[].address | split("/")[0]' <<<"$result"); do
        echo "$address $pod" >"$directory/addresses/$address"
      done
      load_ruleset
    fi
    echo "$result"
    ;;
  VERSION) echo '{"cniVersion": "0.3.1", "supportedVersions": ["0.3.1"]}' ;;
esac
