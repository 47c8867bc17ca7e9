add_library(fettle_system_model STATIC
  compile.cc grid.cc method.cc model.cc policy.cc simulate.cc survey.cc)
target_link_libraries(fettle_system_model PUBLIC fettle_base fettle_expression PRIVATE fettle_controls)
