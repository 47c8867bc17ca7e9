find_package(OpenSSL REQUIRED COMPONENTS SSL)

target_sources(fettle_server PRIVATE
  address.cc
  caller.cc
  caller_list.cc
  certificates.cc
  credentials.cc
  gate.cc
  roles.cc
  secret_files.cc
  setup.cc
  tls_port.cc)
target_link_libraries(fettle_server PRIVATE OpenSSL::SSL gRPC::grpc)
