# Builds the library that `record --heap` preloads, and embeds it.
if(PLUMB_WITH_HEAP)
	file(GLOB hook_sources CONFIGURE_DEPENDS src/hook/*.c)
	add_library(heap_hook MODULE ${hook_sources})
	target_include_directories(heap_hook PRIVATE src)
	# Its stacks start from three registers, and it runs in programs built in any way.
	set(unchecked -fno-sanitize=all -U_FORTIFY_SOURCE)
	target_compile_options(heap_hook PRIVATE -O2 -g0 -fomit-frame-pointer -funwind-tables
		-ftls-model=initial-exec -fno-builtin -fno-plt ${unchecked})
	target_link_options(heap_hook PRIVATE ${unchecked} LINKER:-z,now)
	target_link_libraries(heap_hook PRIVATE ${CMAKE_DL_LIBS} pthread)
	add_dependencies(plumb_core heap_hook)
	set(hook_file ${PROJECT_BINARY_DIR}/libheap_hook.so)
	set_source_files_properties(src/capture/heap/hook_file.c PROPERTIES
		OBJECT_DEPENDS ${hook_file} COMPILE_DEFINITIONS HEAP_HOOK_FILE="${hook_file}")
endif()
