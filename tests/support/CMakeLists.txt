execute_process(COMMAND pg_config --bindir OUTPUT_VARIABLE postgres_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_library(fettle_test_support STATIC postgres.cc process.cc)
target_compile_definitions(fettle_test_support PRIVATE
  FETTLE_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples"
  FETTLE_POSTGRES_DIR="${postgres_dir}"
  FETTLE_PROGRAMS_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
