add_library(fettle_system_model STATIC
  compile.cc grid.cc method.cc model.cc policy.cc simulate.cc survey.cc)
target_link_libraries(fettle_system_model PUBLIC fettle_base fettle_expression PRIVATE fettle_controls)

add_subdirectory(convolution)

add_library(fettle_abstraction STATIC refine.cc solve.cc)
target_link_libraries(fettle_abstraction
  PUBLIC fettle_system_model
  PRIVATE fettle_system_convolution fettle_system_intervals)
