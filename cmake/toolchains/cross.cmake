# What all toolchains share. Give the target's libraries with -DCMAKE_FIND_ROOT_PATH=FOLDER.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)

# Without this, configuring a second time warns that the variable was not used.
set(toolchain ${CMAKE_TOOLCHAIN_FILE})
