add_library(fettle_fleet OBJECT
  bulk.cc fleet.cc gauge.cc import.cc lengths.cc members.cc needs.cc plan.cc plan_service.cc
  readings.cc sheet.cc timeline.cc vocabulary.cc)
add_dependencies(fettle_fleet fettle_generated)
target_include_directories(fettle_fleet SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/server/assets/generated)
target_link_libraries(fettle_fleet PRIVATE fettle_base fettle_grpc absl::time OpenSSL::Crypto)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_fleet>)
target_link_libraries(fettle_server PRIVATE fettle_expression fettle_plan)
