# The module's files, for the library that users load and for the driver that runs their projects.
set(PQSIM_VEINS_SOURCES Beacons.cc Fields.cc PqcCpu.cc PqcFrame.cc PqcLayer.cc PqcMac.cc PqcPhy.cc Recording.cc SetupCheck.cc)
list(TRANSFORM PQSIM_VEINS_SOURCES PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
