if(FETTLE_SERVICE)
  find_package(CLI11 CONFIG REQUIRED)
  add_executable(discrete_benchmark components.cc discrete_benchmark.cc)
  target_link_libraries(discrete_benchmark
    PRIVATE fettle_client fettle_discrete fettle_server fettle_test_support CLI11::CLI11)
  target_compile_options(discrete_benchmark PRIVATE -O0)
  add_dependencies(discrete_benchmark fettled)
endif()
