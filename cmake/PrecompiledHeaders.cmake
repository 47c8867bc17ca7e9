# A third of a build would go to reading the same library and generated headers for each file, so
# targets that are compiled with the same flags share them precompiled.

set(fettle_api_headers <filesystem> <fettle/v1/asset.pb.h> <fettle/v1/job.pb.h>)

# fettle_header_set(NAME HEADERS ... LIBRARIES ... OPTIONS ...), with the standard library's usual ones.
function(fettle_header_set name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;OPTIONS")
  set(empty ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${empty})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <chrono> <cmath> <functional> <map> <memory> <optional> <span> <stop_token> <string>
    <vector> <absl/status/statusor.h> <fmt/format.h> ${arg_HEADERS})
  target_link_libraries(${name} PUBLIC absl::statusor fmt::fmt ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -pthread ${arg_OPTIONS})
endfunction()

# The headers hold only where the macros that they read are the same, so the libraries and
# -pthread come along.
function(fettle_reuse_headers set)
  get_target_property(libraries ${set} LINK_LIBRARIES)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${set})
    target_link_libraries(${target} PRIVATE ${libraries})
    target_compile_options(${target} PRIVATE -pthread -Wno-error=invalid-pch)
  endforeach()
endfunction()
