fettle_test(database_test SOURCES database_test.cc LIBRARIES fettle_store fettle_test_support)

fettle_test(durability_test
  SOURCES durability_test.cc fixture_test.cc
  LIBRARIES fettle_client fettle_store fettle_test_support)
add_dependencies(durability_test fettle fettled)
target_compile_definitions(durability_test PRIVATE FETTLE_FIXTURES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
