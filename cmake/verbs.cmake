# The libibverbs tracer that `rdmatrace run` preloads. It takes rdma-core's headers only.
include(CheckStructHasMember)
include(GNUInstallDirs)

# Headers with this member, from rdma-core 25, have all that the tracer needs.
check_struct_has_member("struct ibv_qp_ex" wr_start
  "infiniband/verbs.h;infiniband/mlx5dv.h;rdma/rdma_cma.h" HAVE_VERBS_HEADERS)
if(NOT HAVE_VERBS_HEADERS)
  unset(HAVE_VERBS_HEADERS CACHE)
  message(STATUS "No libibverbs or librdmacm headers: `rdmatrace run` will trace only tracepoints")
  return()
endif()
check_struct_has_member("struct ibv_qp_ex" wr_atomic_write infiniband/verbs.h HAVE_WR_ATOMIC_WRITE)

# It is loaded into programs that have no sanitizer's runtime, and so has none itself.
function(without_sanitizers target)
  target_compile_options(${target} PRIVATE ${STRICT_WARNINGS} -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

function(as_verbs_tracer target)
  set(versions ${PROJECT_SOURCE_DIR}/src/verbs/versions.map)
  without_sanitizers(${target})
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF LINK_DEPENDS ${versions})
  if(HAVE_WR_ATOMIC_WRITE)
    target_compile_definitions(${target} PRIVATE HAVE_WR_ATOMIC_WRITE)
  endif()
  # In every build: src/verbs/loader.c is wrong without jumps in place of its last calls.
  target_compile_options(${target} PRIVATE -O2 -foptimize-sibling-calls)
  # A post copies a few fields that were just stored, and vector loads of them stall.
  target_compile_options(${target} PRIVATE -fno-plt -fno-tree-vectorize -fno-tree-slp-vectorize)
  target_link_libraries(${target} PRIVATE tracepoint ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--version-script=${versions} LINKER:-z,now)
endfunction()

file(GLOB VERBS_SOURCES CONFIGURE_DEPENDS src/verbs/*.c src/mlx5/*.c)
add_library(rdmatrace-verbs MODULE ${VERBS_SOURCES})
as_verbs_tracer(rdmatrace-verbs)
install(TARGETS rdmatrace-verbs DESTINATION ${CMAKE_INSTALL_LIBDIR}/rdmatrace)

if(RDMATRACE_TESTS)
  add_subdirectory(tests/verbs)
  add_subdirectory(tests/softnic)
elseif(EXISTS ${PROJECT_SOURCE_DIR}/tests/softnic)
  # The demo and the tutorial ask for the target `softnic`.
  add_subdirectory(tests/softnic EXCLUDE_FROM_ALL)
endif()
