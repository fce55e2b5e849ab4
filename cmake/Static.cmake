# One small file that needs nothing where it runs.
foreach(feature ARCHIVE CAPSTONE CURL DEBUGINFOD)
	if(PLUMB_WITH_${feature})
		message(FATAL_ERROR "A static plumb cannot load libraries: add -DPLUMB_WITH_${feature}=OFF.")
	endif()
endforeach()

set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-static -s LINKER:--gc-sections)

# A 32-bit stat() fails on files dated after 2038, and a board's clock can say anything. No library
# that is linked here takes a time_t.
add_compile_definitions(_TIME_BITS=64)

add_compile_definitions(PLUMB_STATIC)

# A board's flash is small. What each sample goes through stays optimised for speed.
if(CMAKE_CROSSCOMPILING)
	add_compile_options(-fno-asynchronous-unwind-tables -fno-unwind-tables)
	file(GLOB_RECURSE cold_sources CONFIGURE_DEPENDS src/*.c)
	list(FILTER cold_sources EXCLUDE REGEX
		"/src/(base/|perfdata/(read/|sample)|unwind/(walk|tables)/|machine/(walker|locations)/)")
	set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Os)
endif()
