# Its objects join the server's library, whose registry it uses and whose daemon uses it.
add_library(fettle_decision_calls OBJECT
  ../kinds/deciders.cc compare.cc forecast.cc forecast_service.cc messages.cc)
add_dependencies(fettle_decision_calls fettle_generated)
target_link_libraries(fettle_decision_calls PRIVATE fettle_assets fettle_decision fettle_grpc)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_decision_calls>)
target_link_libraries(fettle_server PRIVATE fettle_decision)
