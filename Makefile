# A thin front for CMake.

BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
PYTEST = PYTHONDONTWRITEBYTECODE=1 pytest-3 -rs -p no:cacheprovider
FULL_PREFIX = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
STATIC_FLAGS_arm64 = -DPLUMB_WITH_BPF=ON

.PHONY: all setup install install-as-perf uninstall package demo test test-races test-boards test-peers fuzz bench clean
.PHONY: static static-armhf static-arm64 static-powerpc
.NOTPARALLEL: # apt runs one at a time

all:
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) --target product -- --no-print-directory

setup:
	@scripts/install-packages build

# An earlier list of files may be root's, and only bash expands the ~ in PREFIX=~/.local.
install: all
	@rm -f $(BUILD)/install_manifest.txt
	@cmake --install $(BUILD) --prefix '$(FULL_PREFIX)'
	@[ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || /sbin/ldconfig

# ln leaves a real perf alone, and says so.
install-as-perf: install
	@link='$(DESTDIR)$(FULL_PREFIX)/bin/perf'; [ "$$(readlink "$$link")" = plumb ] || ln -sTv plumb "$$link"
	@printf '\n%s' '$(FULL_PREFIX)/bin/perf' >>$(BUILD)/install_manifest.txt

uninstall:
	@sed 's|^|$(DESTDIR)|' $(BUILD)/install_manifest.txt | xargs -d '\n' rm -fv

package:
	@scripts/install-packages build package
	@$(MAKE) --no-print-directory all BUILD=$(BUILD)/package \
		CMAKE_FLAGS='-DCMAKE_INSTALL_PREFIX=/usr $(CMAKE_FLAGS)'
	@cpack --config $(BUILD)/package/CPackConfig.cmake -B $(BUILD)
	@scripts/package-as-perf $(BUILD)/package/plumb $(BUILD)

demo:
	@scripts/install-packages build demo
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) --target word_count -- --no-print-directory
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) --log-level=WARNING -DPLUMB_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory
	@ctest --test-dir $(BUILD) --verbose --parallel $(JOBS) --no-tests=error $(CTEST_FLAGS)

test-races:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD)/races --log-level=WARNING -DPLUMB_SANITIZERS=thread \
		-DCMAKE_BUILD_TYPE=Debug $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/races --parallel $(JOBS) --target plumb -- --no-print-directory
	@PLUMB=$(BUILD)/races/plumb TSAN_OPTIONS=halt_on_error=1 $(PYTEST) -m threaded tests/e2e

test-boards: static-armhf static-arm64 static-powerpc
	@scripts/install-packages build boards
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory -f tests/boards/guests.mk BUILD=$(BUILD) JOBS=$(JOBS)
	@PLUMB=$(BUILD)/plumb $(PYTEST) tests/boards $(PYTEST_FLAGS)

test-peers:
	@scripts/install-packages build peers
	@$(MAKE) --no-print-directory all CMAKE_FLAGS='-DPLUMB_TESTS=ON $(CMAKE_FLAGS)'
	@cmake --build $(BUILD) --parallel $(JOBS) --target rows_probe -- --no-print-directory
	@tests/peers/install $(BUILD)/peers
	@PLUMB=$(BUILD)/plumb $(PYTEST) tests/peers $(PYTEST_FLAGS)

fuzz:
	@scripts/install-packages build fuzz
	@tests/fuzz/run $(FUZZ_SECONDS)

bench:
	@scripts/install-packages build bench
	@$(MAKE) --no-print-directory all
	@scripts/newest-perf $(BUILD)/peers/perf
	@PATH='$(abspath $(BUILD))/peers/perf/bin':$$PATH python3 -Bu bench/run.py $(BUILD)/plumb $(BENCH)

# For this machine's architecture, to copy into a container or to a server: $(BUILD)/static/plumb.
static:
	@scripts/install-packages build static
	@cmake -S . -B $(BUILD)/static --log-level=WARNING -DPLUMB_STATIC=ON \
		$(foreach feature,BPF DEMANGLER JSON LIBDEFLATE LZMA NCURSES PROTOBUF,-DPLUMB_WITH_$(feature)=ON) $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/static --parallel $(JOBS) --target plumb -- --no-print-directory

# For a board: $(BUILD)/ARCH/plumb.
static-armhf static-arm64 static-powerpc: static-%:
	@scripts/install-packages cross $*
	@JOBS=$(JOBS) scripts/static-libraries $(BUILD)/apt $* $(BUILD)/$*/libraries
	@cmake -S . -B $(BUILD)/$* --log-level=WARNING -DPLUMB_STATIC=ON \
		-DCMAKE_TOOLCHAIN_FILE=cmake/toolchains/$*.cmake \
		-DCMAKE_FIND_ROOT_PATH=$(abspath $(BUILD)/$*/libraries) $(STATIC_FLAGS_$*) $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/$* --parallel $(JOBS) --target plumb -- --no-print-directory

clean:
	rm -rf $(BUILD)
