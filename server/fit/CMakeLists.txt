# Its objects join the server's library, whose registry it uses and whose jobs use it.
add_library(fettle_fit_job OBJECT
  births.cc clock.cc fit.cc model_text.cc plot.cc rating_findings.cc rating_model.cc
  rating_scale.cc wear_findings.cc wear_model.cc)
add_dependencies(fettle_fit_job fettle_generated)
target_link_libraries(fettle_fit_job PRIVATE fettle_expression fettle_fit fettle_proto)
target_sources(fettle_server PRIVATE $<TARGET_OBJECTS:fettle_fit_job>)
target_link_libraries(fettle_server PRIVATE fettle_fit)
