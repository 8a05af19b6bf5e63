pqsim_driver(v2x wifi v2x-driver.cc v2x-radio.cc ../../model/pqc-datagram-tag.cc)
set_target_properties(pqsim-driver-v2x PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
