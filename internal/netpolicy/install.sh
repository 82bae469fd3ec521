# shellcheck shell=bash
policy_directory=/run/capdock/policy

# install_policy PLUGIN TABLE VERDICTS PODS installs the CNI plugin and its input files, and applies them.
install_policy() {
  local plugin=/opt/cni/bin/capdock-policy lock
  if [[ ! -e $plugin || $(<$plugin)$'\n' != "$1" ]]; then
    printf %s "$1" >$plugin.new
    chmod +x $plugin.new
    mv $plugin.new $plugin
  fi
  mkdir -p $policy_directory/addresses
  exec {lock}>$policy_directory.lock
  flock "$lock"
  printf %s "$2" >$policy_directory/table
  printf '%s\n' "$3" >$policy_directory/verdicts
  printf '%s\n' "$4" >$policy_directory/pods
  exec {lock}>&-
  $plugin apply
  # shellcheck disable=SC2034 # Read by write_cni_file.
  policy_plugins='[{"type": "capdock-policy"}]'
}

remove_policy() {
  local lock
  [[ -d $policy_directory ]] || return 0
  exec {lock}>$policy_directory.lock
  flock "$lock"
  nft 'add table inet capdock_policy; delete table inet capdock_policy'
  rm -r $policy_directory
  exec {lock}>&-
}
