MODULES := . conditions/librarygo examples/operator examples/webapp test
BIN := $(CURDIR)/.bin
# This workspace gives the root module the newer versions of the test module.
WORKSPACE := $(BIN)/go.work

GOLANGCI_LINT := $(BIN)/golangci-lint-v2.12.2

.PHONY: test test-root test-server test-webapp test-librarygo race webapp search controllers bench fuzz lint compat floor install-check pin newest-k8s

# Every test of every module. The parts run side by side, since those on an API server mostly wait.
test:
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets $(MAKE) --no-print-directory -k -j3 test-root test-server test-webapp test-librarygo

# These only compute, so they give way to the tests that have real deadlines.
test-root:
	nice go test -timeout 30m ./...

# RACE=-race adds the race detector, here and in the example operator.
test-server:
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C test $(RACE) -count=1 -parallel 32 -timeout 30m ./...

test-webapp:
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C examples/webapp -count=1 -parallel 16 ./...

# With -trimpath, here and in lint, its old library-go is compiled once for these and install-check.
test-librarygo:
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C conditions/librarygo -trimpath -count=1 -parallel 32 -timeout 30m .

# The tests of the root module and of librarygo, on the test module's versions of k8s.io and library-go.
# They have the race detector, under which the long ones are shorter.
race:
	mkdir -p $(BIN) && rm -f $(WORKSPACE) && GOWORK=$(WORKSPACE) go work init $(CURDIR) $(CURDIR)/test $(CURDIR)/conditions/librarygo
	packages=$$(go list ./...) && GOWORK=$(WORKSPACE) go test -race -timeout 30m $$packages
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets GOWORK=$(WORKSPACE) go test -race -count=1 -parallel 32 -timeout 30m ./conditions/librarygo

# A custom resource's status, shown on a local API server.
webapp:
	@assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C examples/webapp -run TestTheDemonstration -demo

# Package versioning against the real kube-controller-manager. SEEDS=30 FIRST_SEED=100 plays more and other scenarios.
SEEDS ?= 4
FIRST_SEED ?= 1
controllers:
	assets=$$(hack/envtest-assets.sh kube-controller-manager) && KUBEBUILDER_ASSETS=$$assets \
		go test -C test ./controllers -count=1 -timeout 2h -parallel 16 -seeds $(SEEDS) -first-seed $(FIRST_SEED)

# The library and its baselines in one run. COUNT=5 repeats each benchmark.
COUNT ?= 1
bench:
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C test -run '^$$' -bench . -count $(COUNT) -timeout 60m
	assets=$$(hack/envtest-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -C examples/webapp -run '^$$' -bench . -benchtime 1x -count $(COUNT) -timeout 60m .
	go test -C conditions/librarygo -run '^$$' -bench . -count $(COUNT)
	go test ./imageimport ./conditions/update -run '^$$' -bench . -count $(COUNT)

# The search over all histories, for the sets that are too large for go test.
search:
	go test ./internal/search -run Large -large -v -timeout 2h

FUZZTIME ?= 30s
fuzz:
	go test ./conditions -run '^$$' -fuzz FuzzEvaluate -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./internal/timer -run '^$$' -fuzz FuzzDecode -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./imageimport -run '^$$' -fuzz FuzzTags -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./examples/internal/input -run '^$$' -fuzz FuzzRead -fuzztime $(FUZZTIME) -fuzzminimizetime 10x

# The example and test modules must agree on versions, or Go compiles client-go once for each.
lint: $(GOLANGCI_LINT)
	! awk '/^\t/ { print $$1, $$2 }' test/go.mod examples/*/go.mod | sort -u | cut -d' ' -f1 | uniq -d | sed 's/$$/ has several versions/' | grep .
	set -e; for module in $(MODULES); do \
		(cd $$module && if [ $$module = conditions/librarygo ]; then export GOFLAGS=-trimpath; fi && go mod tidy -diff && go vet ./... && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...); \
	done

# The last release's manual runs on today's code, and every release survives reading today's status.
compat:
	hack/compat.sh

# The modules for users build with the oldest supported Go, and move no version of an operator that adds them.
floor:
	hack/floor.sh

# go get and go install of the committed tree, from a git URL and from a module zip.
install-check:
	hack/install-check.sh

# Has conditions/librarygo require HEAD of the root module.
pin:
	hack/pin.sh

# The root module's tests against the newest k8s.io release, which may need a newer Go.
newest-k8s:
	hack/newest-k8s.sh

$(BIN)/golangci-lint-%:
	GOBIN=$(BIN) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	mv $(BIN)/golangci-lint $@
