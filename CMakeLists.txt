cmake_minimum_required(VERSION 3.25)
project(Fettle VERSION 0.1.0 LANGUAGES CXX)

option(FETTLE_SERVICE "Build the daemon and the clients, not only the core" ON)
option(FETTLE_TESTS "Build the tests" ON)
option(FETTLE_BENCHMARKS "Build the benchmarks" OFF)

include(cmake/BuildSettings.cmake)

add_subdirectory(core)
if(FETTLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
