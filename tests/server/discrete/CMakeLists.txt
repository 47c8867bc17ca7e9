add_library(fettle_discrete_test_support STATIC support.cc)
target_link_libraries(fettle_discrete_test_support
  PUBLIC fettle_discrete fettle_server fettle_test_support)
target_compile_options(fettle_discrete_test_support PRIVATE -O0)

fettle_test(discrete_files_test
  SOURCES pomdp_test.cc pomdpx_test.cc ratings_test.cc
  LIBRARIES fettle_discrete_test_support)

fettle_test(discrete_service_test
  SOURCES service_test.cc
  LIBRARIES fettle_client fettle_discrete_test_support)
add_dependencies(discrete_service_test fettle fettled)
