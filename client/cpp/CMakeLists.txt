add_library(fettle_client STATIC asset_calls.cc client.cc connection.cc model_files.cc
  pages.cc records_calls.cc)
add_library(Fettle::client ALIAS fettle_client)
target_include_directories(fettle_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(fettle_client PUBLIC cxx_std_17)
target_link_libraries(fettle_client PUBLIC fettle_grpc absl::statusor PRIVATE absl::strings)
set_target_properties(fettle_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Fettle)
write_basic_package_version_file(FettleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS fettle_client EXPORT FettleTargets COMPONENT sdk)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT sdk)
install(EXPORT FettleTargets NAMESPACE Fettle:: DESTINATION ${package_dir} COMPONENT sdk)
install(FILES FettleConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/FettleConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT sdk)
