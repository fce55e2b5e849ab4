# Builds the BPF program and embeds it, so that users need no compiler.
if(NOT PLUMB_WITH_BPF)
	target_sources(plumb_core PRIVATE src/capture/stack_copier_absent.c)
	return()
endif()

find_program(BPF_CLANG clang)
plumb_require(BPF_CLANG clang)
plumb_link(plumb_core bpf libbpf-dev)

set(bpf_source ${PROJECT_SOURCE_DIR}/src/capture/stack_copier.bpf.c)
set(bpf_object ${PROJECT_BINARY_DIR}/stack_copier.bpf.o)
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
	set(bpf_target bpfeb)
else()
	set(bpf_target bpfel)
endif()

# -g makes the type information with which libbpf fits the program to the running kernel.
add_custom_command(OUTPUT ${bpf_object}
	COMMAND ${BPF_CLANG} -target ${bpf_target} -O2 -g -Wall -Wextra -Werror
		-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -I${PROJECT_SOURCE_DIR}/src
		-idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} -c ${bpf_source} -o ${bpf_object}
	DEPENDS ${bpf_source} src/capture/stack_piece.h
	VERBATIM)
target_sources(plumb_core PRIVATE src/capture/stack_copier.c)
set_source_files_properties(src/capture/stack_copier.c PROPERTIES
	OBJECT_DEPENDS ${bpf_object}
	COMPILE_DEFINITIONS STACK_COPIER_OBJECT="${bpf_object}")
