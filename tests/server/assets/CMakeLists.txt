fettle_test(asset_test
  SOURCES command_line_test.cc crash_test.cc list_test.cc log_test.cc move_test.cc order_test.cc
          watch_test.cc
  LIBRARIES fettle_client fettle_test_support)
add_dependencies(asset_test fettle fettled)
