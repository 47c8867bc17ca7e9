add_library(fettle_system_convolution STATIC
  band_product.cc
  cell_view.cc
  chord_slack.cc
  control_search.cc
  control_tree.cc
  convolver.cc
  dynamics.cc
  endless.cc
  knots.cc
  lattice.cc
  method.cc
  mixer.cc
  optimum_search.cc
  smoother.cc
  sweeper.cc
  table.cc)
target_link_libraries(fettle_system_convolution
  PUBLIC fettle_system_model
  PRIVATE Eigen3::Eigen fettle_gaussian hwy::hwy)
