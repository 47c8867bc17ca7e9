find_package(CLI11 CONFIG REQUIRED)

add_executable(fettle
  asset_commands.cc
  command_line.cc
  flag_values.cc
  interrupt.cc
  main.cc
  planning_commands.cc
  private_daemon.cc
  render.cc
  render_assets.cc
  resource_commands.cc
  session.cc
  terminal.cc
  warnings.cc)
target_compile_definitions(fettle PRIVATE FETTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(fettle PRIVATE fettle_client absl::strings absl::time CLI11::CLI11 fmt::fmt)
# All the work is the daemon's, so optimising this would only slow the build.
target_compile_options(fettle PRIVATE -O0)
install(TARGETS fettle COMPONENT programs)
