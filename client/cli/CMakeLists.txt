find_package(CLI11 CONFIG REQUIRED)

add_executable(fettle
  asset_commands.cc
  completion.cc
  decision_commands.cc
  flag_values.cc
  fleet_commands.cc
  grammar.cc
  interrupt.cc
  main.cc
  parser.cc
  phrases.cc
  planning_commands.cc
  private_daemon.cc
  records_commands.cc
  render.cc
  render_assets.cc
  render_decisions.cc
  render_records.cc
  resource_commands.cc
  session.cc
  shared_flags.cc
  subject.cc
  terminal.cc
  warnings.cc)
target_compile_definitions(fettle PRIVATE FETTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(fettle PRIVATE fettle_client absl::strings absl::time CLI11::CLI11 fmt::fmt)
# More would only slow the build. With less, the linker would take this program's slow copies of
# templates for the SDK's use too.
target_compile_options(fettle PRIVATE -O1)
fettle_header_set(fettle_cli_headers HEADERS ${fettle_api_headers} LIBRARIES fettle_proto OPTIONS -O1)
fettle_reuse_headers(fettle_cli_headers fettle)
install(TARGETS fettle COMPONENT programs)

foreach(program IN ITEMS fettle fettled)
  install(FILES completion/${program}.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT programs)
endforeach()
install(FILES completion/_fettle
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions COMPONENT programs)
install(FILES completion/fettle.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d COMPONENT programs)
