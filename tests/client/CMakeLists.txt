fettle_test(client_test SOURCES client_test.cc LIBRARIES fettle_client fettle_test_support)

add_test(NAME InstalledSdk.ServesAnotherCMakeProject
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_sdk_test.sh ${PROJECT_BINARY_DIR}
          ${PROJECT_SOURCE_DIR}/examples)
