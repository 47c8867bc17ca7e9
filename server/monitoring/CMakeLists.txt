pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

target_sources(fettle_server PRIVATE http_endpoint.cc metrics.cc readiness.cc)
target_link_libraries(fettle_server PRIVATE PkgConfig::prometheus ${CIVETWEB_LIBRARY})
