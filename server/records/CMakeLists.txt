add_library(fettle_shelf OBJECT messages.cc records_service.cc shelf.cc)
add_dependencies(fettle_shelf fettle_generated)
target_link_libraries(fettle_shelf PRIVATE fettle_base fettle_grpc OpenSSL::Crypto)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_shelf>)
