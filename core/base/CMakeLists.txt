add_library(fettle_base STATIC budget.cc errors.cc kernels.cc simulation.cc solve_options.cc worker_pool.cc)
target_link_libraries(fettle_base
  PUBLIC absl::status absl::statusor Boost::headers fmt::fmt
  PRIVATE absl::cord hwy::hwy TBB::tbb)
