# shellcheck shell=sh
# merge_kube_proxy FILE merges the KubeProxyConfiguration documents in a kubeadm configuration into one, because
# kubeadm rejects a kind that appears twice. A later document wins, except for conntrack.maxPerCore.
merge_kube_proxy() (
  set -e
  kind="^kind: *[\"']?KubeProxyConfiguration"
  [ "$(grep --count --extended-regexp "$kind" "$1")" -gt 1 ] || exit 0
  directory=$(mktemp --directory)
  csplit --quiet --elide-empty-files --suppress-matched --digits 4 --prefix "$directory/document-" "$1" '/^---/' '{*}'
  patch() {
    kubectl patch --local --filename "$directory/merged" --type merge --output yaml "$@" >"$directory/next"
    mv "$directory/next" "$directory/merged"
  }
  for document in "$directory"/document-*; do
    if ! grep --quiet --extended-regexp "$kind" "$document"; then
      { cat "$document" && printf '\n---\n'; } >>"$directory/others"
    elif [ -e "$directory/merged" ]; then
      patch --patch-file "$document"
    else
      cp "$document" "$directory/merged"
    fi
  done
  patch --patch '{"conntrack": {"maxPerCore": 0}}'
  cat "$directory/others" "$directory/merged" >"$1"
  rm -r "$directory"
)
