# shellcheck shell=bash
# health.sh SERVICE_ADDRESS DNS_NAME [DNS_SERVER...] prints the node's boot time and the current time in Unix seconds,
# then the first address that does not respond, if any.
set -uo pipefail

read -r -a stat </proc/1/stat
read -r uptime _ </proc/uptime
echo "$((EPOCHSECONDS - ${uptime%.*} + stat[21] / 100)) $EPOCHSECONDS"

# shellcheck disable=SC2016 # Expanded by the inner shell.
timeout 1 bash -c ': </dev/tcp/$0/443' "$1" 2>/dev/null || { echo "$1" && exit 0; }
# The lookup runs in a mount namespace with its own resolv.conf, because a node has no DNS client that takes a server.
config=$(mktemp /run/capdock/resolv.XXXXXX)
trap 'rm -f "$config"' EXIT
for server in "${@:3}"; do
  printf 'nameserver %s\noptions timeout:1 attempts:1\n' "$server" >"$config"
  # shellcheck disable=SC2016 # Expanded by the inner shell.
  timeout 2 unshare --mount sh -c 'mount --bind "$0" /etc/resolv.conf && getent ahosts "$1"' "$config" "$2" >/dev/null ||
    { echo "$server" && exit 0; }
done
