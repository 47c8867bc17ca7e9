set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(stem ${generated}/server/kinds/saved/saved_policy.pb)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${stem}.h ${stem}.cc
  COMMAND protobuf::protoc --cpp_out=${generated} server/kinds/saved/saved_policy.proto
  DEPENDS saved_policy.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(fettle_saved_generated DEPENDS ${stem}.h)
add_dependencies(fettle_generated fettle_saved_generated)

add_library(fettle_saved STATIC
  alpha_forms.cc continuous_forms.cc envelope.cc tabular_forms.cc ${stem}.cc)
add_dependencies(fettle_saved fettle_saved_generated)
target_include_directories(fettle_saved SYSTEM PUBLIC ${generated})
target_link_libraries(fettle_saved
  PUBLIC fettle_base protobuf::libprotobuf
  PRIVATE fettle_abstraction fettle_discrete_solver fettle_imdp fettle_lattice fettle_mixture
          OpenSSL::Crypto)
