add_library(fettle_mixture STATIC
  audit.cc
  backup.cc
  bank.cc
  blind_start.cc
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
  record.cc
  sampling.cc
  spacer.cc
  sparse_fit.cc
  stepwise.cc
  survey.cc
  value_table.cc)
target_link_libraries(fettle_mixture PUBLIC fettle_continuous_model PRIVATE hwy::hwy)
