#!/usr/bin/env bash
# Writes the capdock command's archives for Linux and macOS to dist/capdock/.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
hack/tools.sh goreleaser
# A snapshot needs no tag or remote, and publishes nothing.
goreleaser release --snapshot --clean --parallelism 1 --timeout 1h
