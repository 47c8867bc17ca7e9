option(FETTLE_FUZZ "Build the fuzzer, with clang" OFF)

add_library(fettle_fuzz_settings INTERFACE)
target_compile_definitions(fettle_fuzz_settings INTERFACE
  FETTLE_INPUTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/inputs"
  FETTLE_SAVED_DIR="${PROJECT_SOURCE_DIR}/tests/server/kinds/saved")
target_link_libraries(fettle_fuzz_settings INTERFACE
  fettle_client fettle_expression fettle_saved fettle_server fettle_test_support GTest::gmock)

fettle_test(replay_test SOURCES replay_test.cc targets.cc ${PROJECT_SOURCE_DIR}/client/cli/flag_values.cc
  LIBRARIES fettle_fuzz_settings)

if(NOT FETTLE_FUZZ)
  return()
endif()

# Only these are compiled again, with the sanitizers. The linker takes them before their twins in
# the ordinary libraries, which supply the rest.
set(instrumented
  client/cli/flag_values.cc
  core/abstraction/compile.cc
  core/base/errors.cc
  core/continuous/compile.cc
  core/continuous/formula_reader.cc
  core/discrete/chances.cc
  core/discrete/compile*.cc
  core/discrete/name_index.cc
  core/expression/*.cc
  core/imdp/compile_*.cc
  core/imdp/objective.cc
  server/access/address.cc
  server/access/caller_list.cc
  server/formats/discrete/*_parser.cc
  server/formats/discrete/*_reader.cc
  server/formats/discrete/pomdp_entries.cc
  server/formats/discrete/pomdpx_function.cc
  server/formats/discrete/source.cc
  server/formats/discrete/table_rows.cc
  server/formats/interval/*_reader.cc
  server/formats/interval/interval_files.cc
  server/formats/interval/prism_siblings.cc
  server/formats/interval/property_text.cc
  server/formats/interval/table_builder.cc
  server/formats/model_files.cc
  server/formats/records/*.cc
  server/formats/scalars.cc
  server/formats/yaml_*.cc
  server/kinds/discrete/discrete_belief.cc
  server/kinds/saved/*_forms.cc
  server/kinds/system_state.cc)
list(TRANSFORM instrumented PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB instrumented ${instrumented})

find_package(Eigen3 3.4 CONFIG REQUIRED)
add_executable(fuzzer fuzzer.cc targets.cc ${instrumented})
target_link_libraries(fuzzer PRIVATE fettle_fuzz_settings Eigen3::Eigen)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize=vptr,function)
target_compile_options(fuzzer PRIVATE -O1 -g1 -w ${sanitizers} -fno-sanitize-recover=all)
target_link_options(fuzzer PRIVATE ${sanitizers})
# Under the sanitizer Eigen would allocate in a way that the ordinary libraries cannot free.
target_compile_definitions(fuzzer PRIVATE EIGEN_MALLOC_ALREADY_ALIGNED=1 _GLIBCXX_ASSERTIONS)
set_target_properties(fuzzer PROPERTIES
  CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang.sh
  CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang.sh)
