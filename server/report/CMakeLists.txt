find_package(pugixml CONFIG REQUIRED)

# Its objects join the server's library, whose jobs it uses and whose daemon uses it.
add_library(fettle_report OBJECT
  axis.cc blocks.cc chart.cc comparison_section.cc condition.cc continuous_map.cc discrete_map.cc fit_section.cc
  fleet_section.cc forecast_section.cc interval_map.cc markup.cc page.cc policy_section.cc report.cc
  service.cc solve_sections.cc summary.cc system_map.cc wording.cc)
add_dependencies(fettle_report fettle_generated)
target_compile_definitions(fettle_report PRIVATE FETTLE_VERSION="${PROJECT_VERSION}")
# Its time goes to the core and to libraries, so more optimising would only slow the build.
target_compile_options(fettle_report PRIVATE -Og)
target_link_libraries(fettle_report
  PRIVATE fettle_abstraction fettle_continuous fettle_discrete fettle_imdp fettle_proto
          absl::strings absl::time OpenSSL::Crypto pugixml::pugixml)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_report>)
