fettle_test(discrete_files_test
  SOURCES pomdp_test.cc pomdpx_test.cc ratings_test.cc support.cc
  LIBRARIES fettle_discrete fettle_server fettle_test_support)
