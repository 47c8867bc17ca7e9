fettle_test(fleet_test
  SOURCES fleet_test.cc import_test.cc
  LIBRARIES fettle_client fettle_store fettle_test_support)
add_dependencies(fleet_test fettled)
