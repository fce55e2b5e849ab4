# What some views are built from besides C.
file(GLOB page_files src/views/flame/page/*)
set_source_files_properties(src/views/flame/flame_page.c PROPERTIES
	OBJECT_DEPENDS "${page_files}"
	COMPILE_DEFINITIONS PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/views/flame/page")

if(PLUMB_WITH_NCURSES)
	file(GLOB browser_sources CONFIGURE_DEPENDS src/views/browser/*.c)
	list(FILTER browser_sources EXCLUDE REGEX _absent)
	target_sources(plumb_core PRIVATE ${browser_sources})
	plumb_link(plumb_core ncursesw libncurses-dev)
	find_library(TERMINFO_LIBRARY tinfo)
	target_link_libraries(plumb_core PUBLIC $<$<BOOL:${TERMINFO_LIBRARY}>:${TERMINFO_LIBRARY}>)
else()
	target_sources(plumb_core PRIVATE src/views/browser/browser_absent.c)
endif()

if(PLUMB_WITH_PROTOBUF)
	find_program(PROTOC_C protoc-c)
	plumb_require(PROTOC_C protobuf-c-compiler)
	set(generated ${PROJECT_BINARY_DIR}/generated)
	file(MAKE_DIRECTORY ${generated})
	foreach(source src/views/export/pprof.proto src/agent/otlp.proto)
		get_filename_component(name ${source} NAME_WE)
		get_filename_component(folder ${source} DIRECTORY)
		add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
			COMMAND ${PROTOC_C} --c_out=${generated} -I${PROJECT_SOURCE_DIR}/${folder} ${name}.proto
			DEPENDS ${source}
			VERBATIM)
		target_sources(plumb_core PRIVATE ${generated}/${name}.pb-c.c)
		set_source_files_properties(${generated}/${name}.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
	endforeach()
	file(GLOB agent_sources CONFIGURE_DEPENDS src/agent/*.c)
	list(FILTER agent_sources EXCLUDE REGEX _absent)
	target_sources(plumb_core PRIVATE ${agent_sources} src/views/export/pprof_builder.c)
	target_include_directories(plumb_core SYSTEM PRIVATE ${generated})
	target_compile_definitions(plumb_core PRIVATE HAVE_PROTOBUF)
	plumb_link(plumb_core protobuf-c libprotobuf-c-dev)
else()
	target_sources(plumb_core PRIVATE src/agent/agent_absent.c)
endif()
