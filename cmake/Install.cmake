# What is installed besides the program and the library.
set(man_pages ${PROJECT_BINARY_DIR}/man1)
add_custom_command(OUTPUT ${man_pages}/plumb.1
	COMMAND ${CMAKE_COMMAND} -DPLUMB=$<TARGET_FILE:plumb> -DFOLDER=${man_pages}
		-P ${CMAKE_CURRENT_LIST_DIR}/ManPages.cmake
	DEPENDS plumb ${CMAKE_CURRENT_LIST_DIR}/ManPages.cmake
	VERBATIM)
add_custom_target(man_pages ALL DEPENDS ${man_pages}/plumb.1)
add_dependencies(product man_pages)

install(DIRECTORY ${man_pages} TYPE MAN)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES completion/plumb.bash RENAME plumb
	DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion/_plumb DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
configure_file(packaging/plumb-agent.service.in plumb-agent.service @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/plumb-agent.service DESTINATION lib/systemd/system)
