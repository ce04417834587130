# The front door to the CMake build. `make help` lists the targets.

PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
export DESTDIR JOBS PYTHON

RELEASE := RDMATRACE_LTO=ON RDMATRACE_MAN_PAGE=ON
DEPS := scripts/deps.sh install build

# $(call run_tests,FOLDER)
define run_tests
cd $1 && ctest --output-on-failure --parallel $(or $(JOBS),$$(nproc))
RDMATRACE="$${RDMATRACE:-$$PWD/$1/rdmatrace}" $(PYTHON) -m pytest -q tests/cli \
	--numprocesses $(or $(JOBS),auto) --dist loadfile
endef

define build_with_tests
$(DEPS) test
scripts/build.sh build $(RELEASE) RDMATRACE_TESTS=ON
endef

define build_software_nic
$(DEPS) demo
BUILD_TARGET=softnic scripts/build.sh build
endef

# $(call fuzz,OPTIONS)
define fuzz
$(DEPS) test fuzz
CC=clang BUILD_TARGET=fuzzers scripts/build.sh build-fuzz RDMATRACE_SANITIZE=address,undefined,fuzzer-no-link
$(PYTHON) tests/fuzz/run.py build-fuzz $1
endef

.PHONY: $(shell awk -F : '/^[a-z-]+:/ { print $$1 }' Makefile)
.NOTPARALLEL:
.SILENT:

all: ## Build build/rdmatrace
	scripts/deps.sh check build
	scripts/build.sh build $(RELEASE) RDMATRACE_TESTS=OFF

deps: ## Install what the build needs (Debian, Ubuntu)
	$(DEPS)

demo: deps all ## Run an MPI job that fails, on a software NIC, and show its verdict
	$(build_software_nic)
	scripts/demo.sh build

tutorial: deps all ## Build what docs/guides/tutorial.md needs, and make build/tutorial afresh
	$(build_software_nic)
	rm -rf build/tutorial
	mkdir build/tutorial
	cp examples/inbox.c examples/ring.c build/tutorial

test: ## Run the unit and end-to-end tests
	$(build_with_tests)
	$(call run_tests,build)

test-sanitize: ## Run them under AddressSanitizer and UndefinedBehaviorSanitizer
	$(DEPS) test
	scripts/build.sh build-asan RDMATRACE_SANITIZE=address,undefined RDMATRACE_TESTS=ON
	$(call run_tests,build-asan)

test-fuzz: deps all ## Give each fuzzer a short, seeded run
	$(call fuzz)

fuzz: deps all ## Run each fuzzer for SECONDS (600); TARGETS='dat text' narrows it
	$(call fuzz,--seconds $(or $(SECONDS),600) $(TARGETS))

test-browser: deps all ## Test the HTML report in headless Chromium and Firefox
	$(DEPS) test browser
	$(PYTHON) -m pytest -q tests/browser

screenshot: demo ## Remake the README's picture, from the demo's page
	$(DEPS) test browser
	$(PYTHON) tests/browser/screenshot.py build/demo/report.html docs/report.png

bench-page: deps all ## Show how soon the page of 10,000 generated ranks, or of TRACE, is drawn
	$(DEPS) test browser
	cmake --build build --target bench_ranks >/dev/null
	$(PYTHON) tests/browser/time_to_ready.py $(if $(TRACE),"$(TRACE)")

test-package: package ## Test the packages, installing, the man page and the completion
	$(DEPS) test
	$(build_software_nic)
	$(PYTHON) -m pytest -q tests/package

test-manual: ## Run the demo and the tutorial, and compare their output with the manual's
	$(DEPS) test
	$(PYTHON) -m pytest -q tests/manual

test-hardware: ## Check the verdicts on a real ConnectX; DEVICE=mlx5_0:1, and on RoCE GID_INDEX=3
	$(build_with_tests)
	RDMATRACE_DEVICE="$(or $(DEVICE),mlx5_0:1)" RDMATRACE_GID_INDEX="$(GID_INDEX)" RDMATRACE=$$PWD/build/rdmatrace \
		$(PYTHON) -m pytest -v --basetemp=build/hardware tests/cli/test_direct_faults.py

test-kernel: deps all ## Test against real drivers in QEMU; SCENARIOS='nfs_*' KERNELS=6.12 narrow it
	$(DEPS) test lab
	$(PYTHON) -m pytest -q tests/lab

demo-kernel: deps all ## Record live from real drivers in QEMU, and report; needs no RDMA hardware
	KERNELS=6.12 $(DEPS) lab
	scripts/demo-kernel.sh

fixtures: deps all ## Record tests/fixtures anew in the lab
	KERNELS=6.12 $(DEPS) test lab
	KERNELS=6.12 SCENARIOS="$$($(PYTHON) tests/lab/make_fixtures.py --scenarios)" \
		$(PYTHON) -m pytest -q tests/lab
	$(PYTHON) tests/lab/make_fixtures.py

bench: deps all ## Compare reading with trace-cmd and mawk; TRACE and SHORT name your own files
	$(DEPS) bench
	cmake --build build --target bench_stretch >/dev/null
	$(PYTHON) bench/read.py "$(TRACE)" "$(SHORT)" $(if $(ONLY),--only $(ONLY))

bench-record: deps all ## Compare record with trace-cmd record under NFS load, in QEMU
	KERNELS=6.12 $(DEPS) test lab
	$(PYTHON) bench/record.py

bench-tracepoint: deps all ## Compare a tracepoint's cost with LTTng-UST's
	$(DEPS) lttng
	$(PYTHON) bench/tracepoint.py

bench-verbs: ## Show what the verbs tracer adds to each call, and how often run wakes
	$(build_with_tests)
	build/rdmatrace run --quiet -o build/bench-verbs.dat -- build/tests/verbs/verbs_cost cost
	build/rdmatrace run --quiet -o build/bench-verbs.dat -- build/tests/verbs/registration_cost cost
	$(PYTHON) bench/idle.py

bench-softnic: ## Time libmlx5's calls, ib_write_bw and an MPI job, traced and not, on the software NIC
	$(build_with_tests)
	$(PYTHON) bench/softnic.py $(PARTS)

bench-direct: ## Show what tracing adds to a post on UCX's rc_x, on the software NIC
	$(build_with_tests)
	$(PYTHON) bench/direct.py

bench-scale: ## Show how tracing's cost grows with ten times the QPs, threads, regions and processes
	$(build_with_tests)
	$(PYTHON) bench/scale.py $(PARTS)

bench-memory: deps all ## Show the reader's memory, and its growth with ten times the objects
	$(DEPS) bench
	$(PYTHON) bench/memory.py

bench-job: deps all ## Time the report on 1,000 and 10,000 generated ranks with one planted cause
	$(DEPS) bench
	cmake --build build --target bench_ranks >/dev/null
	$(PYTHON) bench/job.py

bench-diff: ## Look for false alarms of diff among RUNS (20) good runs of each of many programs
	$(build_with_tests)
	$(PYTHON) bench/diff.py build/bench-diff $(or $(RUNS),20)

bench-live: deps all ## Show the memory of the live loop over ten million events
	cmake --build build --target bench_live_memory >/dev/null
	build/bench_live_memory

bench-probes: deps all ## Measure what the probes add to one registration, in QEMU
	KERNELS=6.12 $(DEPS) lab
	tests/lab/guest -- bench/probes-guest.sh

lint: ## Run the compiler with -Werror, and every linter
	$(DEPS) test lint
	scripts/build.sh build-lint RDMATRACE_WERROR=ON RDMATRACE_TESTS=ON RDMATRACE_LINT_LAB=ON
	scripts/lint.sh check build-lint

format: ## Format the C and Python sources
	$(DEPS) lint
	scripts/lint.sh format

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR if that is set
	scripts/install.sh install build "$(PREFIX)"

uninstall: all ## Remove what install put there
	scripts/install.sh uninstall build "$(PREFIX)"

package: ## Make a .deb, an .rpm and a tarball in build/packages
	$(DEPS) package
	scripts/build.sh build $(RELEASE)
	rm -rf build/packages
	cd build && MAKEFLAGS=--no-print-directory cpack

clean: ## Remove the build folders
	rm -rf build build-asan build-lint build-fuzz

help: ## List these targets
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile
