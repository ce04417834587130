# libFuzzer targets. Each kind of file goes through the commands, as a user's would.
list(FILTER CLI_SOURCES EXCLUDE REGEX /main.c$)
add_library(commands STATIC ${CLI_SOURCES})
target_link_libraries(commands PUBLIC core)

add_custom_target(fuzzers)

function(add_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE commands)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  string(TOUPPER ${name} kind)
  target_compile_definitions(fuzz_${name} PRIVATE FUZZED_KIND=KIND_${kind})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

foreach(kind dat perf text packed log)
  add_fuzzer(${kind} file.c)
endforeach()
add_fuzzer(format format.c)
add_fuzzer(description description.c)
