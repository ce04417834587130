# tests/lab/build.sh builds the lab's programs, and their readers build the examples.
# This target only shows both to clang-tidy.
option(RDMATRACE_LINT_LAB "List the lab's programs in compile_commands.json" OFF)
if(RDMATRACE_LINT_LAB)
  pkg_check_modules(OPEN_MPI REQUIRED IMPORTED_TARGET ompi-c)
  file(GLOB_RECURSE LAB_SOURCES CONFIGURE_DEPENDS
    tests/lab/programs/*.c tests/lab/libraries/*.c tests/lab/rig/*.c examples/*.c)
  add_library(lab_sources OBJECT EXCLUDE_FROM_ALL ${LAB_SOURCES})
  target_include_directories(lab_sources PRIVATE tests/lab include)
  target_compile_options(lab_sources PRIVATE ${STRICT_WARNINGS})
  target_link_libraries(lab_sources PRIVATE PkgConfig::OPEN_MPI)
endif()
