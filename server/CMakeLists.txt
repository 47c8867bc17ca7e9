find_package(CLI11 CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(spdlog CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
set(health ${CMAKE_CURRENT_BINARY_DIR}/generated/grpc/health/v1/health.pb)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${health}.h ${health}.cc
  COMMAND protobuf::protoc -I${GRPC_PROTO_DIR} --cpp_out=generated grpc/health/v1/health.proto)
add_custom_target(fettle_health_generated DEPENDS ${health}.h)
add_dependencies(fettle_generated fettle_health_generated)

add_library(fettle_server STATIC
  daemon.cc
  formats/cell_csv.cc
  formats/csv_writer.cc
  formats/interval/bmdp_reader.cc
  formats/interval/drn_reader.cc
  formats/interval/header_counts.cc
  formats/interval/interval_files.cc
  formats/interval/prism_reader.cc
  formats/interval/prism_siblings.cc
  formats/interval/property_text.cc
  formats/interval/table_builder.cc
  formats/interval/text_reader.cc
  formats/interval/writers.cc
  formats/model_files.cc
  formats/scalars.cc
  formats/yaml_message.cc
  formats/yaml_tree.cc
  formats/yaml_writer.cc
  jobs/job_keeper.cc
  jobs/job_runner.cc
  jobs/job_table.cc
  jobs/solving.cc
  jobs/tasks.cc
  kinds/continuous_belief.cc
  kinds/continuous_kind.cc
  kinds/continuous_spec.cc
  kinds/interval_kind.cc
  kinds/interval_policy.cc
  kinds/interval_spec.cc
  kinds/kind.cc
  kinds/solver_messages.cc
  kinds/system_kind.cc
  kinds/system_policy.cc
  kinds/system_spec.cc
  log.cc
  machine.cc
  registry/cache.cc
  registry/entries.cc
  registry/registry.cc
  rpc/batch.cc
  rpc/job_service.cc
  rpc/model_service.cc
  rpc/policy_service.cc
  rpc/request_parts.cc
  rpc/status_text.cc
  ${health}.cc)
target_compile_definitions(fettle_server PUBLIC FETTLE_VERSION="${PROJECT_VERSION}")
target_include_directories(fettle_server SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(fettle_server
  PUBLIC fettle_base fettle_proto
  PRIVATE fettle_abstraction fettle_continuous fettle_grpc fettle_imdp fettle_system_intervals
          absl::strings absl::synchronization absl::time
          FastFloat::fast_float gRPC::grpc++_reflection OpenSSL::Crypto PkgConfig::yaml spdlog::spdlog)

add_subdirectory(access)
add_subdirectory(assets)
add_subdirectory(decision)
add_subdirectory(fit)
add_subdirectory(fleet)
add_subdirectory(monitoring)
add_subdirectory(formats/discrete)
add_subdirectory(formats/records)
add_subdirectory(kinds)
add_subdirectory(records)
add_subdirectory(report)
add_subdirectory(store)

fettle_header_set(fettle_server_headers HEADERS ${fettle_api_headers} LIBRARIES fettle_proto)
fettle_reuse_headers(fettle_server_headers
  fettle_assets fettle_decision_calls fettle_fit_job fettle_fleet fettle_report fettle_server
  fettle_shelf)

add_executable(fettled accept_guard.cc main.cc)
# A batch's reply is tens of thousands of small objects, which glibc's allocator is slow to serve.
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
target_link_libraries(fettled PRIVATE PkgConfig::jemalloc fettle_server CLI11::CLI11)
install(TARGETS fettled COMPONENT programs)
