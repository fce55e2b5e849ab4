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
	add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
		COMMAND ${PROTOC_C} --c_out=${generated} -I${PROJECT_SOURCE_DIR}/src/views/export pprof.proto
		DEPENDS src/views/export/pprof.proto
		VERBATIM)
	target_sources(plumb_core PRIVATE ${generated}/pprof.pb-c.c)
	set_source_files_properties(${generated}/pprof.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
	target_include_directories(plumb_core SYSTEM PRIVATE ${generated})
	target_compile_definitions(plumb_core PRIVATE HAVE_PROTOBUF)
	plumb_link(plumb_core protobuf-c libprotobuf-c-dev)
endif()
