# One program for each SUBJECT_test.c, run as the test unit.SUBJECT.
plumb_need_header(cmocka.h libcmocka-dev)
add_library(unit_support STATIC reading.c recording_builder.c)
target_link_libraries(unit_support PUBLIC plumb_core)
plumb_link(unit_support cmocka libcmocka-dev)

file(GLOB unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${unit_sources})
	string(REPLACE _test.c "" subject ${source})
	add_executable(${subject}_test ${source})
	target_link_libraries(${subject}_test PRIVATE unit_support)
	add_test(NAME unit.${subject} COMMAND ${subject}_test)
	set_tests_properties(unit.${subject} PROPERTIES LABELS unit TIMEOUT 120 SKIP_RETURN_CODE 77)
endforeach()
