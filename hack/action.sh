#!/usr/bin/env bash
# action.sh CAPDOCK is the GitHub Action's last step. Its inputs come as variables, so that they stay text.
set -euo pipefail

arguments=()
while IFS= read -r path; do [[ -z $path ]] || arguments+=("--filename=$path"); done <<<"$CAPDOCK_FILES"
while IFS= read -r path; do [[ -z $path ]] || arguments+=("--from=$path"); done <<<"$CAPDOCK_FROM"
while IFS= read -r word; do [[ -z $word ]] || arguments+=("$word"); done <<<"$CAPDOCK_ARGUMENTS"

summary=$(mktemp "$RUNNER_TEMP/capdock-XXXXXX")
echo "summary=$summary" >>"$GITHUB_OUTPUT"
trap 'tee -a "$GITHUB_STEP_SUMMARY" <"$summary"' EXIT
case $CAPDOCK_COMMAND in
  plan) "$1" plan --output markdown "${arguments[@]}" >"$summary" ;;
  verify) "$1" verify --markdown "$summary" "${arguments[@]}" ;;
  *) echo "command must be plan or verify" >&2 && exit 2 ;;
esac
