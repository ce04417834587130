# The software NIC, and the programs that run on it or on a real ConnectX (docs/internals/software-nic.md).
find_library(IBVERBS ibverbs)
find_library(MLX5 mlx5)
# Headers with this, from Linux 5.14, have all that the NIC needs.
include(CheckSymbolExists)
check_symbol_exists(MADV_POPULATE_WRITE sys/mman.h HAVE_POPULATE)
if(NOT IBVERBS OR NOT MLX5 OR NOT HAVE_POPULATE)
  message(STATUS "No libmlx5, or an old libc: the tests on the software NIC will be skipped")
  add_custom_target(softnic VERBATIM
    COMMAND echo "The software NIC needs libmlx5, and the headers of Linux 5.14 or later."
    COMMAND false)
  return()
endif()

add_custom_target(softnic_all)

function(softnic_part target)
  without_sanitizers(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${ARGN} Threads::Threads)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  add_dependencies(softnic_all ${target})
endfunction()

foreach(link infiniband roce)
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/sys-${link})
  list(APPEND trees ${tree}/class/infiniband_verbs/abi_version)
  add_custom_command(OUTPUT ${tree}/class/infiniband_verbs/abi_version DEPENDS make-sysfs.sh
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-sysfs.sh ${tree} ${link} VERBATIM)
endforeach()
configure_file(with-softnic with-softnic COPYONLY)

file(GLOB NIC_SOURCES CONFIGURE_DEPENDS nic/*.c)
add_library(softnic MODULE ${NIC_SOURCES} ${trees})
softnic_part(softnic)
set_target_properties(softnic PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_options(softnic PRIVATE LINKER:-z,now,-z,defs)

file(GLOB DEVX_SOURCES CONFIGURE_DEPENDS programs/devx_faults/*.c)
add_executable(devx_faults programs/devx_faults.c programs/support.c ${DEVX_SOURCES})
softnic_part(devx_faults ${MLX5} ${IBVERBS})

add_executable(verbs_mistakes ../lab/programs/verbs_mistakes.c)
softnic_part(verbs_mistakes ${IBVERBS})

add_executable(mlx5_cost ${PROJECT_SOURCE_DIR}/bench/mlx5_cost.c programs/support.c)
softnic_part(mlx5_cost ${IBVERBS})

find_library(UCP ucp)
find_library(UCS ucs)
if(UCP AND UCS)
  foreach(name ucx_faults post_cost)
    add_executable(${name} programs/${name}.c programs/ucx_end.c programs/support.c)
    softnic_part(${name} ${UCP} ${UCS})
  endforeach()
endif()

pkg_check_modules(OPEN_MPI IMPORTED_TARGET ompi-c)
if(OPEN_MPI_FOUND)
  add_executable(mpi_ring ../lab/programs/mpi_ring.c)
  softnic_part(mpi_ring PkgConfig::OPEN_MPI)
  add_executable(mpi_cost ${PROJECT_SOURCE_DIR}/bench/mpi_cost.c programs/support.c)
  softnic_part(mpi_cost PkgConfig::OPEN_MPI)
endif()
