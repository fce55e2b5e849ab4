# Builds the BPF programs and embeds them, so that users need no compiler.
if(NOT PLUMB_WITH_BPF)
	target_sources(plumb_core PRIVATE src/capture/bpf/kernel_program_absent.c)
	return()
endif()

find_program(BPF_CLANG clang)
plumb_require(BPF_CLANG clang)
plumb_need_header(bpf/bpf_helpers.h libbpf-dev)

if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
	set(bpf_target bpfeb)
else()
	set(bpf_target bpfel)
endif()
# clang has no system headers for BPF, so it borrows the target's.
set(bpf_includes ${libbpf-dev_INCLUDE_DIR} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)

file(GLOB bpf_headers src/capture/bpf/*.bpf.h src/capture/bpf/*_piece.h src/syscalls/syscall.h
	src/base/go_thread.h src/base/python_walk.h src/base/runtime_hints.h src/base/walk_hints.h)
foreach(name stack_copier augmenter scheduler)
	set(source ${PROJECT_SOURCE_DIR}/src/capture/bpf/${name}.bpf.c)
	set(object ${PROJECT_BINARY_DIR}/${name}.bpf.o)
	# -g makes the type information with which libbpf fits the program to the running kernel.
	# The DWARF that comes with it is of no use, so it is kept small.
	add_custom_command(OUTPUT ${object}
		COMMAND ${BPF_CLANG} -target ${bpf_target} -O2 -g -gz -gno-column-info -Wall -Wextra -Werror
			-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -I${PROJECT_SOURCE_DIR}/src
			${bpf_includes} -c ${source} -o ${object}
		DEPENDS ${source} ${bpf_headers}
		VERBATIM)
	list(APPEND bpf_objects ${object})
endforeach()
target_sources(plumb_core PRIVATE src/capture/bpf/kernel_program.c
	src/capture/bpf/kernel_program_types.c)
set_source_files_properties(src/capture/bpf/kernel_program.c PROPERTIES
	OBJECT_DEPENDS "${bpf_objects}"
	COMPILE_DEFINITIONS BPF_OBJECT_FOLDER="${PROJECT_BINARY_DIR}")
set_source_files_properties(src/probe/btf_variables.c PROPERTIES COMPILE_DEFINITIONS HAVE_LIBBPF)
