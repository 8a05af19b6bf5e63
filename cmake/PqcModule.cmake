# The files of the ns-3 module, and PQC_INCLUDE_DIR, from which its headers are included as "ns3/….h".
include_guard(GLOBAL)
get_filename_component(PQC_DIR "${CMAKE_CURRENT_LIST_DIR}/../ns3-module" ABSOLUTE)

# What the driver needs too.
set(mesh_units model/pqc-datagram-tag model/pqc-lr-wpan-guard model/pqc-rpl-routing helper/pqc-rpl-helper)
list(TRANSFORM mesh_units PREPEND "${PQC_DIR}/")
list(TRANSFORM mesh_units APPEND .cc OUTPUT_VARIABLE PQC_MESH_SOURCES)
list(TRANSFORM mesh_units APPEND .h OUTPUT_VARIABLE PQC_HEADERS)

set(PQC_INCLUDE_DIR "${CMAKE_BINARY_DIR}/include")
foreach(header ${PQC_HEADERS})
  get_filename_component(name "${header}" NAME)
  file(CONFIGURE OUTPUT "${PQC_INCLUDE_DIR}/ns3/${name}" CONTENT "#include \"${header}\"\n")
endforeach()
