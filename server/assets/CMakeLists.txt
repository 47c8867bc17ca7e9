set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(stored ${generated}/server/assets/stored_asset.pb)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${stored}.h ${stored}.cc
  COMMAND protobuf::protoc -Iproto -I. --cpp_out=${generated} server/assets/stored_asset.proto
  DEPENDS stored_asset.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(fettle_assets_generated DEPENDS ${stored}.h)
add_dependencies(fettle_generated fettle_assets_generated)

# Its objects join the server's library, whose registry it uses and whose daemon uses it.
add_library(fettle_assets OBJECT
  advice.cc advisers.cc asset_log.cc asset_service.cc checks.cc editor.cc reads.cc recording.cc
  replay.cc rows.cc sameness.cc watch.cc writes.cc ${stored}.cc)
add_dependencies(fettle_assets fettle_generated)
target_include_directories(fettle_assets SYSTEM PUBLIC ${generated})
target_link_libraries(fettle_assets PRIVATE fettle_base fettle_grpc absl::time)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_assets>)
