# Run by CPack, on what it has installed: makes that as Debian wants it.
set(root ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(GLOB man_pages ${root}/share/man/man1/*.1)
file(GLOB_RECURSE archive ${root}/libplumb.a)
execute_process(COMMAND gzip -9n ${man_pages} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND strip --strip-debug ${archive} COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${root}/share/doc/plumb/LICENSE ${root}/share/doc/plumb/copyright)
file(RENAME ${root}/share/zsh/site-functions ${root}/share/zsh/vendor-completions)
