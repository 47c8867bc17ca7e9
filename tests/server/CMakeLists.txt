fettle_test(server_test
  SOURCES access/access_test.cc
          formats_test.cc handler_test.cc interval_formats_test.cc job_runner_test.cc log_test.cc
          machine_test.cc registry_test.cc
  LIBRARIES fettle_server fettle_test_support absl::strings gRPC::grpc++)
add_subdirectory(store)
add_subdirectory(assets)
add_subdirectory(fit)
add_subdirectory(fleet)
add_subdirectory(records)
add_subdirectory(decision)
