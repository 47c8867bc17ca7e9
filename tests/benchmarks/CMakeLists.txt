if(FETTLE_SERVICE)
  add_executable(rpc_benchmark rpc_benchmark.cc)
  target_link_libraries(rpc_benchmark PRIVATE fettle_client fettle_test_support fmt::fmt)
  add_dependencies(rpc_benchmark fettled)
  add_subdirectory(assets)
  add_subdirectory(endurance)
  add_subdirectory(fleet)
  add_subdirectory(interfaces)

  find_package(CLI11 CONFIG REQUIRED)
  add_executable(continuous_benchmark baseline_lattice.cc continuous_benchmark.cc)
  target_link_libraries(continuous_benchmark
    PRIVATE fettle_continuous fettle_lattice fettle_server CLI11::CLI11)

  add_executable(interval_benchmark interval_benchmark.cc interval_models.cc)
  target_link_libraries(interval_benchmark PRIVATE fettle_client fettle_imdp fettle_server GTest::gmock)
  target_compile_definitions(interval_benchmark PRIVATE
    FETTLE_PEER_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/interval_peer.jl")
endif()

add_executable(controls_benchmark controls_benchmark.cc)
target_link_libraries(controls_benchmark PRIVATE fettle_imdp)
