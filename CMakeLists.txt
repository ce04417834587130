cmake_minimum_required(VERSION 3.16)
project(rdmatrace VERSION 0.1.0 LANGUAGES C)

option(RDMATRACE_WERROR "Treat compiler warnings as errors" OFF)
option(RDMATRACE_TESTS "Build the unit tests" OFF)
set(RDMATRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
# A checking build has no use for these two, and LTO hides the optimiser's warnings from -Werror.
set(for_users ON)
if(RDMATRACE_WERROR OR RDMATRACE_SANITIZE)
  set(for_users OFF)
endif()
option(RDMATRACE_LTO "Optimise at link time, where the toolchain can" ${for_users})
option(RDMATRACE_MAN_PAGE "Make the man page" ${for_users})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(RDMATRACE_SANITIZE)
  add_compile_options(-fsanitize=${RDMATRACE_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -UNDEBUG -O1)
  add_link_options(-fsanitize=${RDMATRACE_SANITIZE})
endif()
set(STRICT_WARNINGS -Wall -Wextra -Wconversion $<$<BOOL:${RDMATRACE_WERROR}>:-Werror>)
include(cmake/optimise.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libzstd zlib liblzma)

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS
  src/base/*.c src/trace/*.c src/model/*.c src/job/*.c src/drivers/*.c src/view/*.c src/capture/*.c
  src/mlx5/*.c)
set(assets ${PROJECT_SOURCE_DIR}/src/view/html/assets)
file(GLOB ASSET_FILES CONFIGURE_DEPENDS ${assets}/*)
add_custom_command(OUTPUT assets.c DEPENDS ${ASSET_FILES} cmake/embed.cmake VERBATIM COMMAND
  ${CMAKE_COMMAND} -DASSETS=${assets} -DOUTPUT=assets.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_library(core STATIC ${CORE_SOURCES} assets.c)
target_include_directories(core PUBLIC src)
target_compile_options(core PRIVATE ${STRICT_WARNINGS})
target_compile_definitions(core PUBLIC RDMATRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(core PUBLIC PkgConfig::COMPRESSION Threads::Threads)

# Only `metrics --listen` needs it.
pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(MICROHTTPD_FOUND)
  target_compile_definitions(core PRIVATE HAVE_LIBMICROHTTPD)
  target_link_libraries(core PRIVATE PkgConfig::MICROHTTPD)
endif()

# Only the probes need it, to read the kernel's BTF.
pkg_check_modules(BPF IMPORTED_TARGET libbpf>=0.6)
if(BPF_FOUND)
  target_compile_definitions(core PRIVATE HAVE_LIBBPF)
  target_link_libraries(core PRIVATE PkgConfig::BPF)
else()
  message(WARNING "Without libbpf, rdmatrace reads no BTF, which most probes need")
endif()

# Only the list of regions from before a recording needs it.
pkg_check_modules(MNL IMPORTED_TARGET libmnl>=1.0.4)
if(MNL_FOUND)
  target_compile_definitions(core PRIVATE HAVE_LIBMNL)
  target_link_libraries(core PRIVATE PkgConfig::MNL)
else()
  message(WARNING "Without libmnl, rdmatrace cannot list the regions from before a recording")
endif()

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
add_executable(rdmatrace ${CLI_SOURCES})
target_compile_options(rdmatrace PRIVATE ${STRICT_WARNINGS})
target_link_libraries(rdmatrace PRIVATE core)
# The tests start it thousands of times, and GCC's shared runtimes are slow to load and to scan.
if(RDMATRACE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_link_options(rdmatrace PRIVATE -static-libasan -static-libubsan)
endif()

include(cmake/top.cmake)
include(cmake/tracepoint.cmake)
include(cmake/verbs.cmake)
include(cmake/lab.cmake)

foreach(name live_memory ranks stretch)
  add_executable(bench_${name} EXCLUDE_FROM_ALL bench/${name}.c)
  target_compile_options(bench_${name} PRIVATE ${STRICT_WARNINGS})
  target_link_libraries(bench_${name} PRIVATE core)
endforeach()

include(cmake/install.cmake)
include(cmake/package.cmake)

if(RDMATRACE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(RDMATRACE_TESTS OR RDMATRACE_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
