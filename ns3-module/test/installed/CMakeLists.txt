# A project that knows pqsim only as an installed package.
cmake_minimum_required(VERSION 3.18)
project(outside CXX)
find_package(pqsim REQUIRED)
add_executable(outside ../../examples/pqc-udp-echo.cc)
target_link_libraries(outside PRIVATE pqsim::ns3)
