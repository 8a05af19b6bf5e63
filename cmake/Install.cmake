# Installs the program, the ns-3 module, and what `find_package(pqsim)` and `pkg-config pqsim-ns3` read.
include(CMakePackageConfigHelpers)

install(PROGRAMS "${PQSIM_PROGRAM}" DESTINATION bin)
install(TARGETS pqsim-ns3 LIBRARY DESTINATION lib)
list(TRANSFORM PQC_HEADERS PREPEND ns3-module/ OUTPUT_VARIABLE headers)
install(FILES ${headers} "${CMAKE_BINARY_DIR}/include/ns3/pqc-module.h" DESTINATION include/pqsim/ns3)

# @PREFIX@ is filled in by each of the two files in its own way, so that the installed tree can be moved.
if(NS3_DIR)
  set(ns3_include "${NS3_INCLUDE_DIR}")
  set(ns3_lib "${NS3_LIBRARY_DIR}")
  set_target_properties(pqsim-ns3 PROPERTIES INSTALL_RPATH "${NS3_LIBRARY_DIR}")
else()
  # The wheel is in one user's cache, which others cannot read and which may be emptied.
  install(DIRECTORY "${NS3_ROOT}/" DESTINATION lib/pqsim/ns3 USE_SOURCE_PERMISSIONS)
  set(ns3_include "@PREFIX@/lib/pqsim/ns3/include")
  set(ns3_lib "@PREFIX@/lib/pqsim/ns3/lib64")
  set_target_properties(pqsim-ns3 PROPERTIES INSTALL_RPATH "$ORIGIN/pqsim/ns3/lib64")
endif()
list(TRANSFORM NS3_LIBRARIES REPLACE ".*/lib(.*)\\.so$" "-l\\1" OUTPUT_VARIABLE ns3_link)
list(TRANSFORM NS3_DEFINITIONS PREPEND -D OUTPUT_VARIABLE ns3_flags)
list(JOIN ns3_link " " ns3_link_text)
list(JOIN ns3_flags " " ns3_flags_text)

function(configure_package_file template output prefix)
  string(REPLACE "@PREFIX@" "${prefix}" ns3_include "${ns3_include}")
  string(REPLACE "@PREFIX@" "${prefix}" ns3_lib "${ns3_lib}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${template}" "${output}" @ONLY)
endfunction()
configure_package_file(pqsimConfig.cmake.in pqsimConfig.cmake "\${_pqsim_prefix}")
configure_package_file(pqsim-ns3.pc.in pqsim-ns3.pc "\${prefix}")
write_basic_package_version_file(pqsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_BINARY_DIR}/pqsimConfig.cmake" "${CMAKE_BINARY_DIR}/pqsimConfigVersion.cmake"
        DESTINATION lib/cmake/pqsim)
install(FILES "${CMAKE_BINARY_DIR}/pqsim-ns3.pc" DESTINATION lib/pkgconfig)
