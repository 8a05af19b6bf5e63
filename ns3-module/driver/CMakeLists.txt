# Builds the driver against the ns-3 that cmake/Ns3Locate.cmake finds. `pqsim` runs this on first use.
# PQSIM_BRIDGE_INCLUDE_DIR holds the bridge's generated header.
cmake_minimum_required(VERSION 3.18)
project(pqsim-driver CXX)

include(../../cmake/Ns3Target.cmake)
include(../../cmake/PqcModule.cmake)
pqsim_module_headers("${CMAKE_BINARY_DIR}/include")

list(TRANSFORM PQC_MESH_SOURCES PREPEND ../ OUTPUT_VARIABLE module_sources)
add_library(pqsim-driver MODULE driver.cc mesh-network.cc mesh-node.cc ${module_sources})
target_include_directories(pqsim-driver PRIVATE "${CMAKE_BINARY_DIR}/include" "${PQSIM_BRIDGE_INCLUDE_DIR}")
target_link_libraries(pqsim-driver PRIVATE pqsim::ns3-needed)
# Most of the time goes into ns-3's headers, so the files are compiled as one.
set_target_properties(pqsim-driver PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
