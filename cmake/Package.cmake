# The Debian package, for `make package`, which configures with the prefix /usr.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The plumb contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler with perf's commands and files, and whole stacks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "plumb records, reports and traces as perf does. Its stacks are whole and true,
or they say why not, without frame pointers. It comes with a C library for
reading recordings.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
find_file(CAPSTONE_HEADER capstone/capstone.h)
if(CAPSTONE_HEADER)
	file(STRINGS ${CAPSTONE_HEADER} capstone_version REGEX "^#define CS_API_MAJOR ")
	string(REGEX MATCH "[0-9]+" capstone_version "${capstone_version}")
endif()
# These are loaded when they are used, so the program's own list lacks them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13, libcapstone${capstone_version}, libpfm4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libdebuginfod1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg, python3, libpython3-dev")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageContents.cmake)
include(CPack)
