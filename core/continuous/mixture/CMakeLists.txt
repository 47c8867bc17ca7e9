add_library(fettle_mixture STATIC
  audit.cc
  backup.cc
  bank.cc
  component.cc
  decompose.cc
  dictionary.cc
  expectations.cc
  forecast.cc
  kernels.cc
  lookahead.cc
  mixture_method.cc
  mixture_policy.cc
  probes.cc
  prune.cc
  sampling.cc
  sparse_fit.cc
  stepwise.cc
  value_table.cc)
target_link_libraries(fettle_mixture PUBLIC fettle_continuous_model PRIVATE hwy::hwy)
