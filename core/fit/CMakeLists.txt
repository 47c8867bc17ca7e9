add_library(fettle_fit STATIC
  chain_logits.cc
  fit_ratings.cc
  fit_wear.cc
  form_choice.cc
  lives.cc
  minimize.cc
  rating_likelihood.cc
  rating_order.cc
  wear.cc
  wear_guess.cc
  wear_intervals.cc
  wear_likelihood.cc
  wear_search.cc
  wear_start.cc)
target_link_libraries(fettle_fit PUBLIC fettle_base PRIVATE fettle_gaussian Eigen3::Eigen)
