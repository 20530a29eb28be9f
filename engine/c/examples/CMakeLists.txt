cmake_minimum_required(VERSION 3.16)
project(retick_examples C CXX)

find_package(retick 0.1 REQUIRED)

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE retick::retick)

add_executable(rollback rollback.cpp)
target_compile_features(rollback PRIVATE cxx_std_17)
target_link_libraries(rollback PRIVATE retick::shared)
