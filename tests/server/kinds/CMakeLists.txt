fettle_test(kinds_test
  SOURCES rules_test.cc saved_policy_test.cc tracker_test.cc
  LIBRARIES fettle_saved fettle_server fettle_test_support)
target_compile_definitions(kinds_test PRIVATE FETTLE_SAVED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/saved")
