# Finds ns-3: in NS3_DIR (a CMake or environment variable) if that is set, otherwise the cached wheel.
# The wheel's own CMake and pkg-config files point at the machine that built it, so this looks at the files.
#
# Sets NS3_ROOT, NS3_VERSION, NS3_INCLUDE_DIR, NS3_CORE_LIBRARY and NS3_CXX_STANDARD.
#
# As a script, `cmake -DREPORT=FILE [-DNS3_DOWNLOAD=OFF] -P Ns3Locate.cmake` writes the root, the version and the
# core library to FILE, a line each. With NS3_DOWNLOAD=OFF and no wheel in the cache, the last two are empty.
cmake_minimum_required(VERSION 3.18)
include(${CMAKE_CURRENT_LIST_DIR}/Ns3Wheel.cmake)

if(NOT NS3_DIR)
  set(NS3_DIR "$ENV{NS3_DIR}")
endif()
if(NS3_DIR)
  get_filename_component(NS3_ROOT "${NS3_DIR}" ABSOLUTE)
else()
  pqsim_ns3_wheel(NS3_ROOT)
  if(NOT EXISTS "${NS3_ROOT}")
    file(WRITE "${REPORT}" "${NS3_ROOT}\n\n\n")
    return()
  endif()
endif()

# An install prefix, a built source tree, or Debian's /usr.
set(NS3_CORE_LIBRARY "")
foreach(prefix "${NS3_ROOT}" "${NS3_ROOT}/build")
  file(GLOB cores "${prefix}/lib*/libns3*-core*.so" "${prefix}/lib/*-linux-*/libns3*-core*.so")
  if(cores AND EXISTS "${prefix}/include/ns3/core-module.h")
    list(GET cores -1 NS3_CORE_LIBRARY)
    set(NS3_INCLUDE_DIR "${prefix}/include")
  endif()
endforeach()
if(NOT NS3_CORE_LIBRARY)
  message(FATAL_ERROR "There is no built ns-3 in ${NS3_ROOT}: pqsim looked for include/ns3/core-module.h and "
                      "lib/libns3*-core*.so, there and under build/. Point NS3_DIR at an install prefix or a "
                      "built source tree, or unset it to use the ns-3 project's wheel.")
endif()

# libns3.44-core-default.so, or Debian's libns3-core.so.37. A development tree has no number.
get_filename_component(real_name "${NS3_CORE_LIBRARY}" REALPATH)
get_filename_component(real_name "${real_name}" NAME)
set(NS3_VERSION 3-dev)
set(NS3_CXX_STANDARD 23)
if(real_name MATCHES "(^libns3|\\.so)\\.([0-9]+)")
  set(NS3_VERSION 3.${CMAKE_MATCH_2})
  if(CMAKE_MATCH_2 LESS 37)
    message(FATAL_ERROR "${NS3_ROOT} holds ns-${NS3_VERSION}, and pqsim needs 3.37 or later.")
  elseif(CMAKE_MATCH_2 LESS 41)
    set(NS3_CXX_STANDARD 17)
  elseif(CMAKE_MATCH_2 LESS 46)
    set(NS3_CXX_STANDARD 20)
  endif()
endif()

if(REPORT)
  file(WRITE "${REPORT}" "${NS3_ROOT}\n${NS3_VERSION}\n${NS3_CORE_LIBRARY}\n")
endif()
