# shellcheck shell=bash
# leave-etcd.sh removes this node's etcd member from its cluster, if the member runs and is not the only one.
set -euo pipefail

pki=/etc/kubernetes/pki/etcd
call_etcd() {
  curl --silent --show-error --fail --noproxy '*' --max-time 20 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key --data "$2" "https://localhost:2379/v3/$1"
}

[[ -e /etc/kubernetes/manifests/etcd.yaml ]] || exit 0
status=$(call_etcd maintenance/status '{}') || exit 0
# A learner does not count towards quorum, and serves no other request. Without a leader, nothing can be removed.
jq --exit-status '.leader and (.isLearner | not)' <<<"$status" >/dev/null || exit 0
(($(call_etcd cluster/member/list '{}' | jq '.members | length') > 1)) || exit 0
# The member may exit before it responds. It then does not respond to a status request either.
call_etcd cluster/member/remove "$(jq '{ID: .header.member_id}' <<<"$status")" ||
  { sleep 3 && ! call_etcd maintenance/status '{}'; }
