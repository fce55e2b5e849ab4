# Builds the BPF program and embeds it, so that users need no compiler.
if(NOT PLUMB_WITH_BPF)
	target_sources(plumb_core PRIVATE src/capture/stack_copier_absent.c)
	return()
endif()

find_program(BPF_CLANG clang)
plumb_require(BPF_CLANG clang)
plumb_need_header(bpf/bpf_helpers.h libbpf-dev)

set(bpf_source ${PROJECT_SOURCE_DIR}/src/capture/stack_copier.bpf.c)
set(bpf_object ${PROJECT_BINARY_DIR}/stack_copier.bpf.o)
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
	set(bpf_target bpfeb)
else()
	set(bpf_target bpfel)
endif()
# clang has no system headers for BPF, so it borrows the target's.
set(bpf_includes ${libbpf-dev_INCLUDE_DIR} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)

# -g makes the type information with which libbpf fits the program to the running kernel.
add_custom_command(OUTPUT ${bpf_object}
	COMMAND ${BPF_CLANG} -target ${bpf_target} -O2 -g -Wall -Wextra -Werror
		-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -I${PROJECT_SOURCE_DIR}/src
		${bpf_includes} -c ${bpf_source} -o ${bpf_object}
	DEPENDS ${bpf_source} src/capture/stack_piece.h
	VERBATIM)
target_sources(plumb_core PRIVATE src/capture/stack_copier.c)
set_source_files_properties(src/capture/stack_copier.c PROPERTIES
	OBJECT_DEPENDS ${bpf_object}
	COMPILE_DEFINITIONS STACK_COPIER_OBJECT="${bpf_object}")
