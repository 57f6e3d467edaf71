cmake_minimum_required(VERSION 3.13)
project(consumer C Fortran)

find_package(MPI REQUIRED)
find_package(talp 0.1 REQUIRED)
find_package(talp 99 QUIET)
if(talp_FOUND)
  message(FATAL_ERROR "talp claims a version that it does not have")
endif()
find_package(DLB QUIET PATHS ${CMAKE_PREFIX_PATH} NO_DEFAULT_PATH)
if(DLB_FOUND)
  message(FATAL_ERROR "talp stands in for DLB without being asked")
endif()

# MPI is listed first on purpose: talp must still come before it.
add_executable(annotated_c ../annotated.c)
target_link_libraries(annotated_c MPI::MPI_C talp::talp)
add_executable(unannotated_c ../unannotated.c)
target_link_libraries(unannotated_c MPI::MPI_C talp::talp)
add_executable(unannotated_f90 ../unannotated.f90)
target_link_libraries(unannotated_f90 MPI::MPI_Fortran talp::talp)

add_custom_target(launcher ALL COMMAND talp::talp-run --version)
