# Link-time optimisation, where the toolchain has it.
if(RDMATRACE_LTO AND NOT DEFINED LTO_SUPPORTED)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT supported)
  set(LTO_SUPPORTED ${supported} CACHE INTERNAL "The toolchain can optimise at link time")
endif()
if(RDMATRACE_LTO AND LTO_SUPPORTED)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()
