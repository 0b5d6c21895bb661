# A project of its own: point CMAKE_PREFIX_PATH at an installed texgeo.
cmake_minimum_required(VERSION 3.20...4.0)
project(nearest_centroid LANGUAGES CXX)

find_package(texgeo 0.1 REQUIRED)
add_executable(nearest_centroid nearest_centroid.cpp)
target_link_libraries(nearest_centroid PRIVATE texgeo::texgeo)
