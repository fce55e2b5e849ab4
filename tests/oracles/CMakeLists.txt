# Tests of plumb against other tools, on real binaries. One that lacks its binary or tool is skipped.
add_library(oracle_subject STATIC subject.c)
target_link_libraries(oracle_subject PUBLIC plumb_core)
foreach(program rules_against_libdw rules_from_code names_probe rows_probe)
	add_executable(${program} ${program}.c)
	target_link_libraries(${program} PRIVATE oracle_subject)
endforeach()

function(add_oracle name)
	add_test(NAME oracle.${name} COMMAND ${ARGN})
	set_tests_properties(oracle.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS oracle TIMEOUT 300
		ENVIRONMENT DEBUGINFOD_URLS=)
endfunction()

set(libraries /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
add_oracle(rules.libc rules_against_libdw ${libraries}/libc.so.6)
add_oracle(rules.libc_32_bit rules_against_libdw /usr/lib32/libc.so.6)
add_oracle(rules.loader rules_against_libdw ${libraries}/ld-linux-x86-64.so.2)
add_oracle(rules.libstdcxx rules_against_libdw ${libraries}/libstdc++.so.6)
file(GLOB llvm_libraries ${libraries}/libLLVM-1[0-9].so)
list(APPEND llvm_libraries libLLVM.so)
list(GET llvm_libraries 0 llvm_library)
add_oracle(rules.llvm rules_against_libdw ${llvm_library})
add_oracle(rules.python rules_against_libdw /usr/bin/python3-dbg)

add_oracle(rules.readelf python3 ${CMAKE_CURRENT_SOURCE_DIR}/rules_against_readelf.py
	$<TARGET_FILE:rows_probe> ${libraries}/libcrypto.so.3 ${libraries}/libm.so.6
	${libraries}/libgcrypt.so.20)

set(compare_code ${CMAKE_CURRENT_SOURCE_DIR}/rules_from_code.sh $<TARGET_FILE:rules_from_code>)
add_oracle(code.x86_64 ${compare_code} x86_64-linux-gnu 97 -O2)
add_oracle(code.i386 ${compare_code} x86_64-linux-gnu 97 -O2 -m32)
add_oracle(code.thumb ${compare_code} arm-linux-gnueabihf 99 -O2 -mthumb)
add_oracle(code.arm ${compare_code} arm-linux-gnueabihf 99 -Os -marm)
add_oracle(code.arm64 ${compare_code} aarch64-linux-gnu 97)
add_oracle(code.powerpc ${compare_code} powerpc-linux-gnu 97)
add_oracle(code.powerpc64 ${compare_code} powerpc64-linux-gnu 95)
add_oracle(code.riscv64 ${compare_code} riscv64-linux-gnu 95)

set(compare_names python3 ${CMAKE_CURRENT_SOURCE_DIR}/names_against_llvm.py
	$<TARGET_FILE:names_probe>)
add_oracle(names.libc ${compare_names} --binary ${libraries}/libc.so.6)
add_oracle(names.python ${compare_names} --binary /usr/bin/python3-dbg)

# With -ffunction-sections, the program is also checked as linked with --gc-sections.
function(add_build_oracle name compiler)
	add_oracle(names.${name} ${compare_names} --build ${compiler}
		${CMAKE_CURRENT_SOURCE_DIR}/templates.cpp -std=c++17 -O2 -g ${ARGN})
endfunction()

add_build_oracle(gcc g++)
add_build_oracle(gcc_sections g++ -ffunction-sections)
add_build_oracle(gcc_dwarf_3_zdebug g++ -gdwarf-3 -gz=zlib-gnu)
add_build_oracle(clang clang++)
add_build_oracle(clang_sections clang++ -ffunction-sections)
add_build_oracle(clang_dwarf_4_64_bit clang++ -gdwarf-4 -gdwarf64)
