# The usual commands. CMake does the building.

PREFIX ?= /usr/local
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)
CMAKE_FLAGS ?=
FUZZ_BUILD ?= build-asan
FUZZ_SECONDS ?= 600
PARTS ?= $@

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all run test deb installables install lint fuzz bench claims validation clean everything

# $(call configure,ON|OFF), with or without the tests
configure = cmake -S . -B $(BUILD) --log-level=WARNING -DCLOSWORK_TESTS=$(1) $(CMAKE_FLAGS)

all:
	@sh scripts/dependencies.sh build
	@test -f $(BUILD)/CMakeCache.txt -a -f $(BUILD)/cmake_install.cmake || $(call configure,OFF)
	@cmake --build $(BUILD) --parallel $(JOBS) --target closwork

run: all
	$(BUILD)/closwork run examples/compare.yaml

everything:
	@sh scripts/dependencies.sh build test
	@$(call configure,ON)
	@cmake --build $(BUILD) --parallel $(JOBS)

test: everything
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS) $(CTEST_FLAGS)

deb: installables
	@sh scripts/dependencies.sh package
	cd $(BUILD) && cpack

installables: all
	@cmake --build $(BUILD) --parallel $(JOBS) --target installables

install: installables
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

lint:
	@sh scripts/dependencies.sh build test lint
	@$(call configure,ON)
	sh scripts/lint.sh $(BUILD) $(JOBS)

fuzz:
	@sh scripts/dependencies.sh build test sanitize
	@cmake -S . -B $(FUZZ_BUILD) --log-level=WARNING -DCLOSWORK_TESTS=ON \
		-DCMAKE_C_COMPILER=clang -DCLOSWORK_SANITIZE=address,undefined
	@cmake --build $(FUZZ_BUILD) --parallel $(JOBS) --target fuzzer
	sh scripts/fuzz.sh $(FUZZ_BUILD)/tests/fuzzer $(JOBS) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench: everything
	@sh scripts/dependencies.sh bench
	python3 bench/run.py --build $(BUILD) $(BENCH_FLAGS)

claims validation: all
	@sh scripts/dependencies.sh studies
	python3 studies/run.py --closwork $(BUILD)/closwork --out $(BUILD)/studies $(STUDY_FLAGS) $(PARTS)

clean:
	rm -rf $(BUILD)
