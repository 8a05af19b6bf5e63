# The tests that `make test` runs through ctest, on the real OMNeT++, Veins and SUMO.

add_custom_command(
  OUTPUT Sample_m.cc Sample_m.h
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/Sample.msg" .
  COMMAND "${OMNETPP_ROOT}/bin/opp_msgtool" -I "${VEINS_ROOT}/src" -s _m.cc Sample.msg
  DEPENDS Sample.msg)
set_source_files_properties(Sample_m.cc PROPERTIES COMPILE_OPTIONS -w)

add_library(pqsim_tests MODULE Coverage.cc Forger.cc Talker.cc Sample_m.cc ../examples/own-protocol/OwnProtocol.cc)
target_include_directories(pqsim_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(pqsim_tests PRIVATE pqsim_veins)

foreach(test example-unchanged example-secured example-fixed-nic example-certificates fields unicast unacknowledged
             kem-broadcast replay overload own-protocol misuse fixed-nic beacons baseline burst energy warm-up
             example-campaign report campaign)
  add_test(NAME veins-${test} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" ${test} "${CMAKE_BINARY_DIR}" "${VEINS_ROOT}"
                                      "${PQSIM_PROGRAM}")
  pqsim_may_skip(veins-${test})
endforeach()
