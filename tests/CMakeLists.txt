add_subdirectory(fuzz)
if(NOT PLUMB_TESTS)
	return()
endif()

add_subdirectory(unit)
add_subdirectory(oracles)

# Debian's pytest is for Debian's Python, which need not be the first on the PATH.
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(path ${end_to_end_tests})
	get_filename_component(name ${path} NAME_WE)
	string(REPLACE test_ e2e_ name ${name})
	add_test(NAME ${name} COMMAND ${PYTEST} -q -rsR -p no:cacheprovider ${path})
	set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
		"PLUMB=$<TARGET_FILE:plumb>;PLUMB_SANITIZERS=${PLUMB_SANITIZERS};PYTHONDONTWRITEBYTECODE=1")
endforeach()
