add_library(fettle_gaussian STATIC condense.cc gaussian.cc line_fit.cc normal.cc unscented.cc)
target_link_libraries(fettle_gaussian PUBLIC absl::function_ref PRIVATE Boost::headers Eigen3::Eigen)
