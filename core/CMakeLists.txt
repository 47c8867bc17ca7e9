find_package(absl CONFIG REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_subdirectory(base)
