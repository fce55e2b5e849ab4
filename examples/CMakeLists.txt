# Builds the examples against an installed plumb: cmake -S examples -B FOLDER && make -C FOLDER
cmake_minimum_required(VERSION 3.20)
project(plumb_examples LANGUAGES C)
find_package(plumb REQUIRED)

add_executable(print_stacks print_stacks.c)
target_link_libraries(print_stacks PRIVATE plumb::plumb)

add_executable(print_stacks_static print_stacks.c)
target_link_libraries(print_stacks_static PRIVATE plumb::static)

add_library(field_sum MODULE field_sum.c)
target_link_libraries(field_sum PRIVATE plumb::headers)
set_target_properties(field_sum PROPERTIES PREFIX "")
