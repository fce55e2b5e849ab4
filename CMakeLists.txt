cmake_minimum_required(VERSION 3.20)
project(plumb VERSION 0.1.0 LANGUAGES C)

option(PLUMB_WITH_BPF "Copy whole stacks with BPF (needs libbpf-dev and clang)" ON)
option(PLUMB_WITH_DEMANGLER "Demangle C++ and Rust names (needs libiberty-dev)" ON)
option(PLUMB_WITH_LZMA "Read MiniDebugInfo (needs liblzma-dev)" ON)
option(PLUMB_TESTS "Build the tests (needs libcmocka-dev)" OFF)
option(PLUMB_WERROR "Treat warnings as errors" OFF)
set(PLUMB_SANITIZERS "" CACHE STRING "For -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 PLUMB_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
	-Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${PLUMB_WERROR}>:-Werror>)
if(PLUMB_SANITIZERS)
	add_compile_options(-fsanitize=${PLUMB_SANITIZERS} -fno-sanitize-recover=all)
	add_link_options(-fsanitize=${PLUMB_SANITIZERS})
endif()

include(cmake/Libraries.cmake)

file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(commands/|capture/stack_copier)[^/]*$")
add_library(plumb_core STATIC ${core_sources})
target_include_directories(plumb_core PUBLIC src)
plumb_link_libraries(plumb_core)
include(cmake/StackCopier.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS src/commands/*.c)
add_executable(plumb ${command_sources})
target_link_libraries(plumb PRIVATE plumb_core)

add_executable(word_count examples/word_count.c)
target_compile_options(word_count PRIVATE -O2 -g -fomit-frame-pointer)

if(PLUMB_TESTS)
	enable_testing()
	add_subdirectory(tests)
endif()
