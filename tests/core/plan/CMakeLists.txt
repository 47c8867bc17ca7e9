fettle_test(knapsack_test SOURCES knapsack_test.cc LIBRARIES fettle_plan)
