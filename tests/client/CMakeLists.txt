fettle_test(client_test
  SOURCES client_test.cc steps_test.cc
  LIBRARIES fettle_client fettle_test_support)
add_dependencies(client_test fettle fettled)

add_test(NAME Packages.ServeOutsideTheCheckout
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_BINARY_DIR})
