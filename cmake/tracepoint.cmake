# The runtime that programs link. It is static, so that they need nothing of ours to run, and has
# neither LTO nor sanitizers in it, so that any compiler can link it.
include(GNUInstallDirs)

file(GLOB TRACEPOINT_SOURCES CONFIGURE_DEPENDS src/tracepoint/*.c)
add_library(tracepoint STATIC ${TRACEPOINT_SOURCES})
set_target_properties(tracepoint PROPERTIES OUTPUT_NAME rdmatrace-tracepoint
  POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(tracepoint PUBLIC include src)
target_compile_options(tracepoint PRIVATE ${STRICT_WARNINGS} -fno-sanitize=all)
target_link_libraries(tracepoint PUBLIC Threads::Threads)

# One pkg-config file for the build folder, and one that finds an installed tree from its own place.
set(pc_template ${PROJECT_SOURCE_DIR}/packaging/rdmatrace-tracepoint.pc.in)
set(pc_includedir ${PROJECT_SOURCE_DIR}/include)
set(pc_libdir \${pcfiledir})
configure_file(${pc_template} rdmatrace-tracepoint.pc @ONLY)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
  ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_includedir \${pcfiledir}/${to_headers})
set(pc_libdir \${pcfiledir}/..)
configure_file(${pc_template} installed/rdmatrace-tracepoint.pc @ONLY)

install(TARGETS tracepoint)
install(DIRECTORY include/rdmatrace TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/installed/rdmatrace-tracepoint.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

# What `run` needs.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_include_directories(core PRIVATE include)
set_property(SOURCE src/capture/program/preload.c PROPERTY COMPILE_DEFINITIONS
  RDMATRACE_BIN_TO_LIB="${bin_to_lib}")
pkg_check_modules(DW IMPORTED_TARGET libdw>=0.171)
if(DW_FOUND)
  set_property(SOURCE src/capture/program/frames.c src/capture/kernel/dwarf_types.c
    PROPERTY COMPILE_DEFINITIONS HAVE_LIBDW)
  target_link_libraries(core PRIVATE PkgConfig::DW)
else()
  message(WARNING "Without libdw, call stacks have modules and offsets, but no names")
endif()
