add_library(fettle_example_systems STATIC example_systems.cc)
target_link_libraries(fettle_example_systems PUBLIC fettle_system_model)
target_compile_options(fettle_example_systems PRIVATE -O0)

# The one part of these tests that computes much, so it is optimised.
add_library(fettle_fine_optimum STATIC fine_optimum.cc)
target_link_libraries(fettle_fine_optimum PUBLIC fettle_system_model)

fettle_test(abstraction_test
  SOURCES ../expression/affine_test.cc compile_test.cc convolution_test.cc property_test.cc solve_test.cc
  LIBRARIES fettle_abstraction fettle_example_systems fettle_fine_optimum fettle_system_convolution)
