# Scale factor and further flags for the benchmarks, as in: make bench SF=10 FLAGS="-queries 1,6"
SF ?= 1
FLAGS ?=

# What `make dist` calls the release, and builds it for.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# The product has no cgo. Tests and lint go without it too, so all share one compiled copy of each package.
export CGO_ENABLED := 0
# No test may ask the machine for AWS credentials.
export AWS_EC2_METADATA_DISABLED := true
BENCH := cd bench && CGO_ENABLED=1 go run

LINT_VERSION := v2.15.0
LINT := $(CURDIR)/bin/golangci-lint-$(LINT_VERSION)

.PHONY: build test test-race test-differential test-clients fuzz lint demo bench bench-tpcds bench-events bench-nested bench-shapes bench-layouts bench-stored bench-writes bench-lake bench-cores bench-cached bench-scaling bench-skew bench-rdd bench-memory bench-latency soak soak-race clean

build:
	go build -o bin/stagecut ./cmd/stagecut

.PHONY: dist test-release
dist:
	test/release/dist.sh $(VERSION) $(PLATFORMS)

# The release for this machine, and the module, from outside the checkout. It replaces dist/.
test-release: PLATFORMS = $(shell go env GOOS)/$(shell go env GOARCH)
test-release: dist
	go test -vet off -tags release -count 1 -timeout 30m ./test/release

test:
	go test -vet off ./...

# The packages whose tests run tasks side by side. The race detector needs a C compiler. It would take
# minutes over the tests that are skipped; soak-race covers spilling.
test-race:
	CGO_ENABLED=1 go test -vet off -race -short -skip 'SpillingChangesNo|InLittleMemory|ShareTheLimit|SkewedJoinIsSplit' \
		./exchange/... ./fragment/... ./rdd/... ./test/slt ./engine/... ./frontend/pgwire/... ./frontend/web/... . ./sqldriver

# Real clients against the built server. The first run installs them, which takes apt, micromamba and npm.
test-clients: build
	test/clients/install.sh
	go test -vet off -tags clients -count 1 ./test/clients $(FLAGS)

# Lake tables against deltalake and pyiceberg, locally and on MinIO, as in: make test-lake FLAGS="-tables 100"
.PHONY: test-lake
test-lake: build
	test/lake/install.sh
	go test -vet off -tags lake -count 1 -run 'Random|Killed|Example' ./test/lake $(FLAGS)

# PostgreSQL's regression tests, recorded with its answers in the folder REGRESS. FLAGS=-update keeps higher counts.
REGRESS ?= ../shared/pg-regress
.PHONY: test-regress
test-regress: build
	go test -vet off -tags regress -count 1 -v ./test/regress -folder $(abspath $(REGRESS)) $(FLAGS)

# The web page in headless Chromium, from PATH or $CHROMIUM.
.PHONY: test-browser
test-browser:
	go test -vet off -tags browser -count 1 -run Browser ./frontend/web

# Random queries against PostgreSQL 15, as in: make test-differential SEED=500000
test-differential:
	go test ./test/differential -run AgainstPostgres -v -timeout 0 -queries 100000 -seed $(or $(SEED),0) $(FLAGS)

# Random scripts of DDL and DML against PostgreSQL 15, as in: make test-differential-writes SEED=500000
.PHONY: test-differential-writes
test-differential-writes:
	go test ./test/differential -run Writes -v -timeout 0 -scripts 3000 -seed $(or $(SEED),0) $(FLAGS)

# Random predicates' true, false and NULL parts over files and lake tables, as in: make test-metamorphic TABLES=2000
.PHONY: test-metamorphic
test-metamorphic:
	go test -vet off ./test/metamorphic -v -count 1 -timeout 0 -predicates 50 \
		-tables $(or $(TABLES),10) -seed $(or $(SEED),0) $(FLAGS)

# Each fuzz target in turn, as in: make fuzz FUZZTIME=30s
FUZZTIME ?= 10m
fuzz:
	grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' engine frontend internal sql storage test | sed 's|/[^/]*:func | |' | while read -r package target; do \
		go test ./$$package -run - -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done

lint: $(LINT)
	$(LINT) run --allow-serial-runners --build-tags browser,clients,lake,regress,release,spark ./...
	go vet ./...
	cd bench && export CGO_ENABLED=1 && $(LINT) run --allow-serial-runners ./... && go vet ./...

$(LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@

demo: build
	go run ./examples/demo demo
	bin/stagecut run --files demo examples/demo/query.sql
	@echo
	@echo "To query the same data from psql, run these in two terminals:"
	@echo "  bin/stagecut serve --files demo"
	@echo "  psql -h 127.0.0.1 -p 5433"

.PHONY: demo-lake
demo-lake: build
	go run ./examples/lake

bench: build
	$(BENCH) . -suite tpch -sf $(SF) $(FLAGS)

bench-tpcds: build
	$(BENCH) . -suite tpcds -sf $(SF) $(FLAGS)

bench-events: build
	$(BENCH) . -suite events -sf $(SF) $(FLAGS)

bench-nested: build
	$(BENCH) . -suite nested -sf $(SF) $(FLAGS)

bench-shapes: build
	$(BENCH) . -suite shapes -sf $(SF) $(FLAGS)
	$(BENCH) . -suite shapes -sf $(SF) -script shapes/everyday.sql $(FLAGS)

bench-layouts: build
	for layout in polars pyarrow small; do ($(BENCH) . -suite tpch -sf $(SF) -layout $$layout $(FLAGS)) || exit; done

bench-stored: build
	$(BENCH) . -suite tpch -sf $(SF) -stored $(FLAGS)
	$(BENCH) . -suite tpch -sf $(SF) -stored -cold $(FLAGS)

bench-writes: build
	$(BENCH) . -writes -sf $(SF) $(FLAGS)

.PHONY: bench-frames
bench-frames: build
	$(BENCH) . -frames -sf $(SF) $(FLAGS)

bench-lake: build
	$(BENCH) . -suite tpch -sf $(SF) -lake -runs 3 $(FLAGS)

bench-cores: build
	$(BENCH) . -suite tpch -sf $(SF) -cores 64 $(FLAGS)

bench-cached: build
	$(BENCH) . -suite tpch -sf $(SF) -cached $(FLAGS)

bench-scaling: build
	$(BENCH) . -suite tpch -sf $(SF) -scaling $(FLAGS)

bench-skew: build
	$(BENCH) ./skew $(FLAGS)

bench-memory: build
	$(BENCH) . -stress spill -limit 128 $(FLAGS)
	$(BENCH) . -stress limit -sf 10 -runs 2 $(FLAGS)

bench-latency: build
	$(BENCH) . -stress latency -limit 8192 $(FLAGS)

soak: build
	$(BENCH) . -stress soak $(FLAGS)

# The proofs at scale. Each takes from a few minutes to an hour.
.PHONY: soak-crowd test-million test-sf10
soak-crowd: build
	$(BENCH) . -stress soak -sf 0.01 -clients 1000 -duration 30m -pause 20s $(FLAGS)

test-million:
	$(MAKE) test-differential FLAGS="-queries 1000000 -failures 100 $(FLAGS)"

test-sf10: build
	$(BENCH) . -stress limit -sf 10 -limit 256 -check $(FLAGS)

# A short soak of a server that has the race detector, under a limit that this little data presses on.
soak-race:
	CGO_ENABLED=1 go build -race -o bin/stagecut-race ./cmd/stagecut
	$(BENCH) . -stress soak -stagecut ../bin/stagecut-race -sf 0.01 -limit 16 -duration 15s $(FLAGS)

# Beside Spark, which micromamba installs under bench/data.
bench-rdd:
	go build -o bin/rddjobs ./test/rddjobs
	$(BENCH) ./rdd $(FLAGS)

# On a real Spark cluster with two executors, which micromamba installs under bench/data.
.PHONY: test-spark test-spark-short bench-spark
test-spark: build
	bench/spark/cluster.sh small bench/spark/test.sh

test-spark-short: build
	bench/spark/cluster.sh small bench/spark/test.sh short

bench-spark: build
	cd bench && spark/cluster.sh large sh -c 'CGO_ENABLED=1 go run . -suite tpch -sf $(SF) -runs 3 -spark "$$SPARK_REMOTE" $(FLAGS)'

clean:
	rm -rf bin demo dist bench/data
