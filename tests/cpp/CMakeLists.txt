find_package(GTest REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(texgeo_tests ${test_sources})
target_link_libraries(texgeo_tests PRIVATE texgeo GTest::gtest_main)

foreach(isa baseline avx2 avx512)
  if(TARGET kernels_${isa})
    add_test(NAME ${isa} COMMAND texgeo_tests)
    set_tests_properties(${isa} PROPERTIES ENVIRONMENT TEXGEO_ISA=${isa}
                         SKIP_REGULAR_EXPRESSION "which this processor cannot run")
  endif()
endforeach()
