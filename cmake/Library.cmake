# libplumb, shared and static. Both export only what include/plumb declares.
include(CMakePackageConfigHelpers)

add_library(plumb_shared SHARED $<TARGET_OBJECTS:plumb_interface>)
target_link_libraries(plumb_shared PRIVATE plumb_core)
target_link_options(plumb_shared PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
set_target_properties(plumb_shared PROPERTIES OUTPUT_NAME plumb SOVERSION 1
	VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH})

# An archive cannot hide its members' symbols from each other, so it has one member.
set(whole_object ${PROJECT_BINARY_DIR}/libplumb.o)
add_custom_command(OUTPUT ${whole_object}
	COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--force-group-allocation -o ${whole_object}
		$<TARGET_OBJECTS:plumb_interface> $<TARGET_FILE:plumb_core>
		$<$<BOOL:${PLUMB_WITH_DEMANGLER}>:${libiberty-dev_LIBRARY}>
	COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=plumb_* ${whole_object}
	DEPENDS plumb_interface $<TARGET_OBJECTS:plumb_interface> plumb_core
	COMMAND_EXPAND_LISTS VERBATIM)
add_library(plumb_static STATIC ${whole_object})
set_target_properties(plumb_static PROPERTIES OUTPUT_NAME plumb LINKER_LANGUAGE C)
add_dependencies(product plumb_shared plumb_static)

set(static_needs dw elf zstd z pthread ${CMAKE_DL_LIBS} m)
if(PLUMB_WITH_LIBDEFLATE)
	list(APPEND static_needs deflate)
endif()
if(PLUMB_WITH_LZMA)
	list(APPEND static_needs lzma)
endif()
list(JOIN static_needs " -l" static_flags)
file(RELATIVE_PATH from_pkgconfig_to_headers
	${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/plumb.pc.in plumb.pc @ONLY)
configure_package_config_file(cmake/plumb-config.cmake.in plumb-config.cmake
	INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/plumb
	PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(plumb-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS plumb_shared plumb_static)
install(DIRECTORY include/plumb TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/plumb.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/plumb-config.cmake ${PROJECT_BINARY_DIR}/plumb-config-version.cmake
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/plumb)
