add_library(fettle_plan STATIC knapsack.cc)
