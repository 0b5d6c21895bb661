include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The suffix finds the Eigen that the cmeel-eigen wheel installs.
find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
# Eigen 3.4.0 rejects a range of versions that reaches 5, and Eigen 5 rejects a plain 3.4.
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "texgeo needs Eigen 3.4 or later; ${Eigen3_DIR} has ${Eigen3_VERSION}")
endif()
if(TEXGEO_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.cpp)
list(REMOVE_ITEM sources ${kernel_sources})

add_library(texgeo ${sources})
add_library(texgeo::texgeo ALIAS texgeo)
set_target_properties(texgeo PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(texgeo PUBLIC cxx_std_20)
target_compile_options(texgeo PRIVATE -fno-math-errno)
target_compile_definitions(texgeo PRIVATE EIGEN_DONT_PARALLELIZE)
set_source_files_properties(src/runtime/isa.cpp PROPERTIES
                            COMPILE_DEFINITIONS TEXGEO_VERSION="${PROJECT_VERSION}")
target_include_directories(texgeo PRIVATE src PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(texgeo PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
if(OpenMP_CXX_FOUND)
  target_link_libraries(texgeo PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
endif()

# Compiles every kernel source once more, into the namespace `isa`, with the flags that follow.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(kernels_${isa} PRIVATE include src)
  target_compile_definitions(kernels_${isa} PRIVATE TEXGEO_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE
    -fno-math-errno -fno-trapping-math -ffp-contract=fast -Wno-psabi ${ARGN})
  target_sources(texgeo PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  add_kernels(avx2 ${avx2})
  add_kernels(avx512 ${avx2} -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl
              -mprefer-vector-width=512)
endif()

if(TEXGEO_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE texgeo)
  install(TARGETS _core LIBRARY DESTINATION texgeo COMPONENT python)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/texgeo)
configure_file(cmake/texgeoConfig.cmake.in texgeoConfig.cmake @ONLY)
write_basic_package_version_file(texgeoConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS texgeo EXPORT texgeoTargets)
install(DIRECTORY include/texgeo TYPE INCLUDE)
install(EXPORT texgeoTargets NAMESPACE texgeo:: DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/texgeoConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/texgeoConfigVersion.cmake DESTINATION ${package_dir})
