# Builds as part of Fettle, or as a project of its own against the installed SDK.
cmake_minimum_required(VERSION 3.25)
project(Monitor LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Fettle REQUIRED)
endif()

add_executable(monitor monitor.cc)
target_link_libraries(monitor PRIVATE Fettle::client)
