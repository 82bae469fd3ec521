# shellcheck shell=bash
# PodScript puts the calls below this text.
set -euo pipefail

# A protocol number of our own tells these routes from all others.
protocol=211

route_family() {
  local cluster_pods=$1 cluster_services=$2 own_pods=$3 routes=$4 family=-4 iptables=iptables
  [[ $own_pods != *:* ]] || family=-6 iptables=ip6tables
  ip $family route show proto $protocol | while read -r pods _ node _; do
    grep -qxF "$pods via $node" <<<"$routes" || ip $family route delete "$pods" proto $protocol
  done
  sed -n "s/..*/route replace & proto $protocol/p" <<<"$routes" | ip $family -batch -

  ensure_rule() { $iptables --wait --check "$@" 2>/dev/null || $iptables --wait --append "$@"; }
  ensure_rule POSTROUTING --table nat --source "$own_pods" ! --destination "$cluster_pods" --jump MASQUERADE
  # A pod can start before kube-proxy has its rules. Refusing its connection to a Service makes it try
  # again at once; otherwise that connection would leave the node and hang until it timed out.
  ensure_rule FORWARD --source "$own_pods" --destination "$cluster_services" --jump REJECT
}

# write_cni_file OWN_ADDRESS OWN_PODS...
write_cni_file() {
  local config=/etc/cni/net.d/10-capdock.conflist
  mkdir -p "${config%/*}"
  ip -json address show to "$1" | jq --argjson policy "${policy_plugins:-[]}" '{
    cniVersion: "0.3.1",
    name: "capdock",
    plugins: ([
      {
        type: "ptp",
        mtu: map(.mtu | values)[0],
        ipam: {
          type: "host-local",
          dataDir: "/run/capdock-ipam",
          ranges: [$ARGS.positional[] | [{subnet: .}]],
          routes: [$ARGS.positional[] | {dst: (if contains(":") then "::/0" else "0.0.0.0/0" end)}]
        }
      },
      {type: "portmap", capabilities: {portMappings: true}}
    ] + $policy)
  }' --args "${@:2}" >/run/capdock/cni.json
  # Copied rather than renamed, since containerd reloads only when a file is written.
  cmp -s /run/capdock/cni.json $config || cp /run/capdock/cni.json $config
}

