find_package(benchmark REQUIRED)
file(GLOB benchmark_sources CONFIGURE_DEPENDS *.cpp)
add_executable(texgeo_bench ${benchmark_sources})
target_link_libraries(texgeo_bench PRIVATE texgeo benchmark::benchmark_main)
