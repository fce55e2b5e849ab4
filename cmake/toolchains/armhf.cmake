# 32-bit ARM: ARMv7 with hardware floating point.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
include(${CMAKE_CURRENT_LIST_DIR}/cross.cmake)
