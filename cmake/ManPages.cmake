# cmake -DPLUMB=PROGRAM -DFOLDER=FOLDER -P ManPages.cmake: has plumb write its own man pages.
function(write_page name)
	execute_process(COMMAND ${PLUMB} ${ARGN} --help=man OUTPUT_FILE ${FOLDER}/${name}.1
		COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The folder stays, or after `sudo make install` it would be root's.
file(MAKE_DIRECTORY ${FOLDER})
file(GLOB old_pages ${FOLDER}/*)
file(REMOVE ${FOLDER}/plumb.1 ${old_pages})
execute_process(COMMAND ${PLUMB} --help=words OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[a-z][a-z0-9-]*" commands "\n${words}")
foreach(command ${commands})
	string(STRIP ${command} command)
	write_page(plumb-${command} ${command})
endforeach()
write_page(plumb)
