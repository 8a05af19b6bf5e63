# Builds the driver against the ns-3 that cmake/Ns3Locate.cmake finds. `pqsim` runs this on first use.
# PQSIM_BRIDGE_INCLUDE_DIR holds the bridge's generated header.
cmake_minimum_required(VERSION 3.18)
project(pqsim-driver CXX)

include(../../cmake/Ns3Target.cmake)
include(../../cmake/PqcModule.cmake)

set(driver_sources driver.cc mesh-network.cc mesh-node.cc)
add_library(pqsim-driver MODULE ${driver_sources} ${PQC_MESH_SOURCES})
target_include_directories(pqsim-driver PRIVATE ${PQC_INCLUDE_DIR} ${PQSIM_BRIDGE_INCLUDE_DIR})
target_link_libraries(pqsim-driver PRIVATE pqsim::ns3-libraries)
# Most of the time goes into ns-3's headers, so the driver's own files are compiled as one.
set_target_properties(pqsim-driver PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${PQC_MESH_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
