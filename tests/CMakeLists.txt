find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# `FETTLE_WERROR` is for the source alone.
add_compile_options(-Wno-error)

# fettle_test(NAME SOURCES ... LIBRARIES ...): one test program, whose cases CTest runs one by one.
function(fettle_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  # Tests spend their time in the libraries, so optimising them only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(core)
if(FETTLE_SERVICE)
  add_subdirectory(support)
  add_subdirectory(server)
  add_subdirectory(server/discrete)
  add_subdirectory(server/kinds)
  add_subdirectory(client)
  add_subdirectory(end_to_end)
  add_subdirectory(fuzz)
  add_subdirectory(limits)
  add_subdirectory(docs)
  add_subdirectory(python)
  add_subdirectory(report)
endif()
if(FETTLE_BENCHMARKS)
  add_subdirectory(benchmarks)
  add_subdirectory(benchmarks/decision)
  add_subdirectory(benchmarks/discrete)
  add_subdirectory(benchmarks/fit)
  add_subdirectory(benchmarks/systems)
endif()
