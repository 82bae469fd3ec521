# One set of build settings, as in hack/lib.sh, so that every build shares Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

# RUN selects tests by name, as "go test -run" does.
RUN ?= .
# SCENARIOS selects benchmarks, by names with commas between them, and RUNS says how often each runs.
RUNS ?= 3
# PROCS is how many of upstream's specs run at once, and PLANE where: testbed or embedded.
PROCS ?= 2
PLANE ?= testbed
# SOAK is how long the soak goes on, and SEED chooses what it does.
SOAK ?= 30m
SEED ?= 1

LAST_TEST = TestStatefulSetKeepsItsData
IN_ENGINE = -exec "'$(CURDIR)/hack/engine.sh' run" -count 1 -v

.PHONY: help up down build tools images testbed release generate lint test e2e-smoke e2e e2e-multihost e2e-engine e2e-upstream soak fuzz bench bench-fleet

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile

up: build images ## From a fresh machine to a working cluster
	@hack/tools.sh kubectl
	hack/engine.sh run bin/capdock up
	@printf '\n  Use it:    hack/engine.sh run bin/kubectl get nodes\n  Remove it: make down\n'

down: build ## Remove every cluster, the embedded plane and the test bed, and stop the private engine
	hack/engine.sh run bin/capdock down --all --yes
	@hack/testbed.sh down
	@hack/engine.sh down

build: ## Build our binaries into bin/
	go build -o bin/ ./cmd/...
ifneq ($(shell go env GOOS),linux)
	GOOS=linux go build -o bin/capdock-linux ./cmd/capdock
endif

tools: ## Put kubectl, clusterctl and kind in bin/
	@hack/tools.sh kubectl clusterctl kind

images: ## Pull the node and haproxy images, or assemble stand-ins
	@hack/images.sh

testbed: ## Run a kind management cluster with Cluster API and this provider
	@hack/testbed.sh up

release: ## Write a clusterctl repository and the manager images, and the command's archives, to dist/
	@hack/release.sh amd64 arm64
	@hack/archives.sh

generate: ## Write the CRDs, RBAC, webhook manifests and deep-copy functions
	@hack/generate.sh

lint: ## Check the Go code, the scripts, the workflows and the generated files
	@hack/tools.sh golangci-lint shellcheck actionlint
	bin/golangci-lint run ./...
	cd hack/standin && ../../bin/golangci-lint run ./...
	shellcheck --external-sources .ci/run $$(find hack internal test -name '*.sh')
	bin/actionlint .github/workflows/*.yaml docs/examples/*.yaml
	hack/generate.sh --check
	go mod tidy -diff

test: ## Run the unit and envtest suites with the race detector; needs no Docker
	@hack/tools.sh etcd kube-apiserver kubectl gcc
	CGO_ENABLED=1 GOGC=400 KUBEBUILDER_ASSETS="$(CURDIR)/bin" go test -race -timeout 30m -run '$(RUN)' ./...

e2e-smoke: RUN = TestSmoke
e2e-smoke: SMOKE = true
e2e-smoke: e2e ## Take a cluster through its life with clusterctl, and one with capdock

e2e: build testbed ## Run every test on real clusters
	go build -o bin/probe ./test/e2e/probe
	$(if $(SMOKE),,CGO_ENABLED=1 go build -o bin/capdock-dynamic ./cmd/capdock)
	$(if $(SMOKE),,hack/released.sh)
	go test -tags e2e $(IN_ENGINE) -timeout 4h -run '$(RUN)' $(if $(filter .,$(RUN)),-skip $(LAST_TEST)) ./test/e2e
	$(if $(filter .,$(RUN)),$(MAKE) e2e-multihost)
	$(if $(filter .,$(RUN)),go test -tags e2e $(IN_ENGINE) -timeout 30m -run $(LAST_TEST) ./test/e2e)

e2e-multihost: build images tools ## Run a cluster across three engines, and lose each in turn; needs root
	hack/testbed.sh build
	go build -o bin/probe ./test/e2e/probe
	trap 'hack/hosts.sh down' EXIT && hack/hosts.sh up && \
		CAPDOCK_ENGINE=host1 go test -tags e2e,multihost $(IN_ENGINE) -timeout 1h -run TestSeveralHosts ./test/e2e

e2e-engine: images ## Run the engine's contract, and a sample of the crash schedules, on real Docker
	@hack/tools.sh etcd kube-apiserver
	KUBEBUILDER_ASSETS="$(CURDIR)/bin" go test -tags e2e $(IN_ENGINE) -p 1 -timeout 30m -run 'Docker$$' ./pkg/container ./controllers

soak: build images tools ## Create, scale, upgrade, kill and delete at random, then look for leaks
	go test -tags e2e,soak $(IN_ENGINE) -timeout 0 -run TestSoak ./test/e2e -soak-time $(SOAK) -soak-seed $(SEED)

fuzz: ## Fuzz each of our parsers for half a minute
	grep -ro --include '*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime 30s -fuzzminimizetime 1s "./$$(dirname "$$file")" || exit; done

e2e-upstream: $(if $(filter embedded,$(PLANE)),build images,testbed) ## Run Cluster API's own e2e specs
	@hack/tools.sh ginkgo kustomize
ifeq ($(PLANE),embedded)
	hack/engine.sh run bin/capdock init
	umask 077 && hack/engine.sh run bin/capdock kubeconfig --management >bin/embedded.kubeconfig
endif
	go test -tags e2e -c -o bin/upstream.test ./test/upstream
	hack/engine.sh run bin/ginkgo -v --procs $(PROCS) --timeout 90m --focus '$(RUN)' --fail-on-empty \
		--output-dir bin --junit-report e2e-upstream.xml bin/upstream.test -- \
		-checkout '$(CURDIR)' -management-kubeconfig bin/$(PLANE).kubeconfig

bench: build ## Time capdock beside CAPD and kind; about 70 minutes
	hack/testbed.sh build
	PROVIDER=capd hack/testbed.sh build
	go build -o bin/ ./test/bench
	hack/engine.sh run bin/bench -scenarios '$(SCENARIOS)' -runs $(RUNS) $(if $(ALONE),-alone)

bench-fleet: ## Measure the provider with 100 to 1,000 machines on a fake engine; needs no Docker
	@hack/tools.sh etcd kube-apiserver
	KUBEBUILDER_ASSETS="$(CURDIR)/bin" go test -run '^$$' -bench 'Fleet/$(RUN)' -benchtime 1x -timeout 30m ./controllers
