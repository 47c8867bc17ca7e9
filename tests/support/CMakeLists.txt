add_library(fettle_test_support STATIC process.cc)
target_compile_definitions(fettle_test_support PRIVATE
  FETTLE_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples"
  FETTLE_PROGRAMS_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
