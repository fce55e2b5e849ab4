cmake_minimum_required(VERSION 3.21)
project(plumb VERSION 0.1.0 LANGUAGES C)

option(PLUMB_STATIC "Link statically and strip, and by default leave out most that is optional" OFF)
if(PLUMB_STATIC)
	set(by_default OFF)
else()
	set(by_default ON)
endif()
option(PLUMB_WITH_ARCHIVE "Write archives (needs libarchive-dev)" ${by_default})
option(PLUMB_WITH_BPF "Copy whole stacks with BPF (needs libbpf-dev and clang)" ${by_default})
option(PLUMB_WITH_CAPSTONE "Disassemble (needs libcapstone-dev)" ${by_default})
option(PLUMB_WITH_CURL "Send the agent's profiles (needs libcurl4-openssl-dev)" ${by_default})
option(PLUMB_WITH_DEBUGINFOD "Ask debuginfod servers (needs libdebuginfod-dev)" ${by_default})
option(PLUMB_WITH_DEMANGLER "Demangle C++ and Rust names (needs libiberty-dev)" ${by_default})
option(PLUMB_WITH_HEAP "Record allocations, through a library that is preloaded" ${by_default})
option(PLUMB_WITH_JSON "Print JSON (needs libjansson-dev)" ${by_default})
option(PLUMB_WITH_LIBDEFLATE "Unpack debug files faster than zlib (needs libdeflate-dev)" ${by_default})
find_path(libipt-dev_INCLUDE_DIR intel-pt.h) # Debian has it only for x86.
if(by_default AND (libipt-dev_INCLUDE_DIR OR CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64))
	set(has_libipt ON)
endif()
option(PLUMB_WITH_LIBIPT "Decode Intel PT (needs libipt-dev)" ${has_libipt})
option(PLUMB_WITH_LIBPFM "Know vendors' names for events (needs libpfm4-dev)" ${by_default})
option(PLUMB_WITH_LZMA "Read MiniDebugInfo (needs liblzma-dev)" ${by_default})
option(PLUMB_WITH_NCURSES "Browse profiles in a terminal (needs libncurses-dev)" ${by_default})
option(PLUMB_WITH_PROTOBUF "Export to pprof, and the agent (needs libprotobuf-c-dev and protobuf-c-compiler)" ${by_default})
option(PLUMB_WITH_PYTHON "Run scripts in Python, through a libpython that is loaded then" ${by_default})
option(PLUMB_WITH_SECCOMP "Know the names of system calls (needs libseccomp-dev)" ON)
option(PLUMB_WITH_TRACEEVENT "Lay out tracepoints as perf does (needs libtraceevent-dev)" ${by_default})
option(PLUMB_TESTS "Build the tests (needs libcmocka-dev)" OFF)
option(PLUMB_FUZZ "Instrument for libFuzzer (needs clang and libclang-rt-dev)" OFF)
option(PLUMB_WERROR "Treat warnings as errors" OFF)
set(PLUMB_SANITIZERS "" CACHE STRING "For -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ${by_default}) # for the shared library

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 PLUMB_VERSION="${PROJECT_VERSION}")
add_compile_options(-Upowerpc -UPPC -Ui386 -Umips) # which GCC defines on those machines
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
	-Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${PLUMB_WERROR}>:-Werror>)
# On x86, GCC clears and copies structs with instructions that are slow to start.
include(CheckCCompilerFlag)
set(struct_strategy strategy=vector_loop:512:noalign,libcall:-1:noalign)
check_c_compiler_flag(-mmemset-${struct_strategy} HAS_STRING_STRATEGIES)
if(HAS_STRING_STRATEGIES AND CMAKE_SIZEOF_VOID_P EQUAL 8)
	add_compile_options(-mmemset-${struct_strategy} -mmemcpy-${struct_strategy})
endif()
if(PLUMB_SANITIZERS)
	add_compile_options(-fsanitize=${PLUMB_SANITIZERS} -fno-sanitize-recover=all)
	add_link_options(-fsanitize=${PLUMB_SANITIZERS})
endif()
if(PLUMB_FUZZ)
	if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
		message(FATAL_ERROR "PLUMB_FUZZ needs clang: add -DCMAKE_C_COMPILER=clang.")
	endif()
	add_compile_options(-fsanitize=fuzzer-no-link)
	add_link_options(-fsanitize=fuzzer-no-link)
endif()
if(PLUMB_STATIC)
	include(cmake/Static.cmake)
endif()

include(GNUInstallDirs)
include(cmake/Libraries.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
# The program has some folders to itself, and the files below add what depends on an option.
list(FILTER core_sources EXCLUDE REGEX
	"/src/((agent|cli|commands|hook|library|plugins|views/browser)/.*|views/export/pprof_builder.c|capture/bpf/(kernel_program.*|.*\\.bpf\\.c))$")
add_library(plumb_core STATIC ${core_sources})
target_include_directories(plumb_core PUBLIC src include)
plumb_link_libraries(plumb_core)
include(cmake/Bpf.cmake)
include(cmake/Heap.cmake)
include(cmake/Views.cmake)

file(GLOB interface_sources CONFIGURE_DEPENDS src/library/*.c)
add_library(plumb_interface OBJECT ${interface_sources})
target_link_libraries(plumb_interface PRIVATE plumb_core)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c src/commands/*.c src/plugins/*.c)
add_executable(plumb ${command_sources})
target_link_libraries(plumb PRIVATE plumb_interface plumb_core)
foreach(feature BPF CAPSTONE DEBUGINFOD LIBPFM LZMA PYTHON TRACEEVENT)
	set_property(SOURCE src/commands/version.c APPEND PROPERTY COMPILE_DEFINITIONS
		PLUMB_WITH_${feature}=$<BOOL:${PLUMB_WITH_${feature}}>)
endforeach()
file(GLOB python_files src/plugins/python/*.py)
set_source_files_properties(src/plugins/python/libpython.c PROPERTIES
	OBJECT_DEPENDS "${python_files}"
	COMPILE_DEFINITIONS
	"PYTHON_FOLDER=\"${PROJECT_SOURCE_DIR}/src/plugins/python\";PLUMB_WITH_PYTHON=$<BOOL:${PLUMB_WITH_PYTHON}>")
install(TARGETS plumb)

add_custom_target(product DEPENDS plumb)
if(NOT PLUMB_STATIC)
	target_link_options(plumb PRIVATE LINKER:--export-dynamic-symbol=plumb_*) # for plugins
	include(cmake/Library.cmake)
endif()
if(NOT CMAKE_CROSSCOMPILING) # since plumb has to run for it
	include(cmake/Install.cmake)
	include(cmake/Package.cmake)
endif()

add_executable(word_count examples/word_count.c)
target_compile_options(word_count PRIVATE -O2 -g -fomit-frame-pointer)

if(PLUMB_TESTS OR PLUMB_FUZZ)
	enable_testing()
	add_subdirectory(tests)
endif()
