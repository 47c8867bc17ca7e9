add_library(fettle_decision STATIC
  baselines.cc
  compare.cc
  continuous/asset.cc
  continuous/failure_sampler.cc
  continuous/process.cc
  continuous/seer.cc
  cycles.cc
  descent.cc
  discrete/asset.cc
  discrete/process.cc
  discrete/seer.cc
  estimate.cc
  forecast.cc
  lives.cc
  meter.cc
  own_rule.cc
  process.cc
  rule.cc
  spread.cc
  survey.cc
  tune.cc
  wear_scale.cc)
target_link_libraries(fettle_decision
  PUBLIC fettle_continuous_model fettle_discrete
  PRIVATE hwy::hwy_contrib)
