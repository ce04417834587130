# The stand-in libibverbs, and the programs that tests/cli and the benchmark run on it.
function(on_standin target)
  without_sanitizers(${target})
  target_compile_options(${target} PRIVATE -Wno-unused-parameter -fno-builtin)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF
    BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_library(standin SHARED standin.c standin_devx.c)
on_standin(standin)
set_target_properties(standin PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1)
target_link_options(standin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/standin.map)

add_library(verbs_plugin MODULE plugin.c)
on_standin(verbs_plugin)
add_executable(verbs_loading loading.c)
on_standin(verbs_loading)
add_executable(verbs_linked loading.c)
on_standin(verbs_linked standin)
target_compile_definitions(verbs_linked PRIVATE LINKED)
foreach(source memory_cases.c traffic_cases.c hardware_cases.c odd_cases.c mistake_cases.c
    job_cases.c ring_cases.c idle_cases.c ${PROJECT_SOURCE_DIR}/bench/verbs_cost.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} rig.c)
  on_standin(${name} standin)
endforeach()

foreach(source shared_cases.c limit_cases.c diff_cases.c
    ${PROJECT_SOURCE_DIR}/bench/registration_cost.c
    ${PROJECT_SOURCE_DIR}/bench/scale_load.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} rig.c)
  on_standin(${name} standin)
endforeach()
target_include_directories(limit_cases PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_executable(starting starting.c)
on_standin(starting)

# The order of the libraries decides which munmap UCX finds.
find_library(UCM ucm)
find_library(UCS ucs)
if(UCM AND UCS)
  add_library(ucx_user SHARED ucx_user.c)
  on_standin(ucx_user -Wl,--no-as-needed ${UCM} ${UCS})
  foreach(way late indirect direct)
    add_executable(ucx_${way} ucx_cases.c rig.c)
    add_dependencies(ucx_${way} ucx_user)
  endforeach()
  on_standin(ucx_late standin)
  on_standin(ucx_indirect standin -Wl,--no-as-needed ucx_user)
  on_standin(ucx_direct standin -Wl,--no-as-needed ${UCM} ${UCS})
endif()

# The tracer under ThreadSanitizer, linked ahead of the stand-in. Its dlsym stays plain, as the
# sanitizer calls that before it has started.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_c_source_compiles("int main(void) { return 0; }" HAVE_THREAD_SANITIZER)
if(HAVE_THREAD_SANITIZER AND NOT RDMATRACE_SANITIZE)
  add_library(verbs_tsan SHARED ${VERBS_SOURCES})
  as_verbs_tracer(verbs_tsan)
  foreach(name traffic_cases idle_cases)
    add_executable(${name}_tsan ${name}.c rig.c)
    on_standin(${name}_tsan verbs_tsan standin)
  endforeach()
  foreach(target verbs_tsan traffic_cases_tsan idle_cases_tsan)
    target_compile_options(${target} PRIVATE -fsanitize=thread)
    target_link_options(${target} PRIVATE -fsanitize=thread)
  endforeach()
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/verbs/loader.c
    ${PROJECT_SOURCE_DIR}/src/verbs/modules.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
