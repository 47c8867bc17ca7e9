set(data_protos
  belief
  compare
  continuous_pomdp
  discrete_pomdp
  estimate
  fit
  fleet
  interval_mdp
  records
  report
  rules
  simulation
  solve
  stochastic_system)
set(service_protos
  asset
  forecast
  job
  model
  plan
  policy
  records_service)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# Sets `sources` to the files that protoc writes for each name, with `suffix`.h and `suffix`.cc.
function(fettle_generate sources)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUFFIX" "NAMES;FLAGS")
  foreach(name IN LISTS arg_NAMES)
    set(stem ${generated}/fettle/v1/${name}${arg_SUFFIX})
    add_custom_command(
      OUTPUT ${stem}.h ${stem}.cc
      COMMAND protobuf::protoc ${arg_FLAGS} fettle/v1/${name}.proto
      DEPENDS fettle/v1/${name}.proto
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    list(APPEND files ${stem}.h ${stem}.cc)
  endforeach()
  set(${sources} ${files} PARENT_SCOPE)
endfunction()

fettle_generate(message_sources SUFFIX .pb NAMES ${data_protos} ${service_protos}
  FLAGS --cpp_out=${generated})
fettle_generate(stub_sources SUFFIX .grpc.pb NAMES ${service_protos}
  FLAGS --grpc_out=${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)

# Lets the linters have the headers without compiling anything.
add_custom_target(fettle_generated DEPENDS ${message_sources} ${stub_sources})

add_library(fettle_proto STATIC ${message_sources})
add_dependencies(fettle_proto fettle_generated)
target_include_directories(fettle_proto SYSTEM
  PUBLIC $<BUILD_INTERFACE:${generated}> $<INSTALL_INTERFACE:include>)
target_link_libraries(fettle_proto PUBLIC protobuf::libprotobuf)
# Otherwise position-independent code may not inline one message's methods into another's.
target_compile_options(fettle_proto PRIVATE -fno-semantic-interposition)

# The stubs are mostly gRPC's templates, which one translation unit compiles once. They do little
# at run time, and optimising them would take longer than any other file.
add_library(fettle_grpc STATIC ${stub_sources})
set_target_properties(fettle_grpc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(fettle_grpc PRIVATE -Og)
target_link_libraries(fettle_grpc PUBLIC fettle_proto gRPC::grpc++)

set_target_properties(fettle_proto fettle_grpc PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS fettle_proto fettle_grpc EXPORT FettleTargets COMPONENT sdk)
install(DIRECTORY ${generated}/ TYPE INCLUDE COMPONENT sdk FILES_MATCHING PATTERN *.h)
install(DIRECTORY fettle DESTINATION ${CMAKE_INSTALL_DATADIR}/fettle/proto COMPONENT sdk)
