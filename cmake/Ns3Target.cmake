# Defines pqsim::ns3-libraries: the headers, flags and libraries of the ns-3 that Ns3Locate.cmake finds.
include_guard(GLOBAL)
include(${CMAKE_CURRENT_LIST_DIR}/Ns3Locate.cmake)

get_filename_component(NS3_LIBRARY_DIR "${NS3_CORE_LIBRARY}" DIRECTORY)
get_filename_component(core_name "${NS3_CORE_LIBRARY}" NAME)

# The path of a module's library, which may not exist.
function(pqsim_ns3_library module variable)
  string(REPLACE "-core" "-${module}" name "${core_name}")
  set(${variable} "${NS3_LIBRARY_DIR}/${name}" PARENT_SCOPE)
endfunction()

set(NS3_LIBRARIES "")
foreach(module sixlowpan lr-wpan internet energy spectrum propagation mobility network core)
  pqsim_ns3_library(${module} library)
  if(NOT EXISTS "${library}")
    message(FATAL_ERROR "The ns-3 in ${NS3_ROOT} was built without its ${module} module, which pqsim needs.")
  endif()
  list(APPEND NS3_LIBRARIES "${library}")
endforeach()

# The wheel was built with both on. With a build that was not, they only switch on pqsim's own.
set(NS3_DEFINITIONS NS3_ASSERT_ENABLE NS3_LOG_ENABLE)

add_library(pqsim::ns3-libraries INTERFACE IMPORTED GLOBAL)
target_include_directories(pqsim::ns3-libraries INTERFACE "${NS3_INCLUDE_DIR}")
target_link_libraries(pqsim::ns3-libraries INTERFACE ${NS3_LIBRARIES})
target_compile_definitions(pqsim::ns3-libraries INTERFACE ${NS3_DEFINITIONS})
target_compile_features(pqsim::ns3-libraries INTERFACE cxx_std_${NS3_CXX_STANDARD})
