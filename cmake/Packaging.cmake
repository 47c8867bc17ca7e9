# Two Debian packages: fettle, with the programs and all that goes with them, and libfettle-dev.

install(FILES deploy/systemd/fettled.service DESTINATION lib/systemd/system COMPONENT service)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/fettle USE_SOURCE_PERMISSIONS
  COMPONENT manual)
# So that the manual's links to the examples hold.
file(CREATE_LINK ../../fettle/examples ${PROJECT_BINARY_DIR}/cmake-examples-link SYMBOLIC)
set(manual ${CMAKE_INSTALL_DATADIR}/doc/fettle)
install(FILES ${PROJECT_BINARY_DIR}/cmake-examples-link DESTINATION ${manual} RENAME examples
  COMPONENT manual)
install(FILES README.md CHANGELOG.md DESTINATION ${manual} COMPONENT manual)
install(DIRECTORY docs DESTINATION ${manual} COMPONENT manual)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Fettle project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Maintenance and inspection planning")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_COMPONENTS_ALL programs service manual sdk)
foreach(component IN ITEMS PROGRAMS SERVICE MANUAL)
  set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME fettle)
set(CPACK_DEBIAN_MAIN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The daemon fettled, its command line fettle, and the manual.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
# The daemon loads libpq only for a PostgreSQL store, so it is not among the linked libraries.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libpq5, passwd")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS bash-completion)
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA
  ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)

set(CPACK_DEBIAN_SDK_PACKAGE_NAME libfettle-dev)
set(CPACK_DEBIAN_SDK_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_SDK_DESCRIPTION "The C++ SDK: static libraries, headers and the .proto files.")
# gRPC's CMake package refuses to load without its plug-ins for protoc.
set(CPACK_DEBIAN_SDK_PACKAGE_DEPENDS
  "libabsl-dev, libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")

include(CPack)
