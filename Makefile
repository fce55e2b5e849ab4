# A thin front for CMake.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all setup demo test fuzz bench clean

all:
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) --target plumb -- --no-print-directory

setup:
	@scripts/install-packages build

demo: setup
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) --target word_count -- --no-print-directory
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) --log-level=WARNING -DPLUMB_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory
	@ctest --test-dir $(BUILD) --verbose --no-tests=error $(CTEST_FLAGS)

fuzz:
	@scripts/install-packages build fuzz
	@tests/fuzz/run

bench:
	@scripts/install-packages build bench
	@$(MAKE) --no-print-directory all
	@python3 -B bench/run.py $(BUILD)/plumb

clean:
	rm -rf $(BUILD)
