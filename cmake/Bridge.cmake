# Defines pqsim-bridge, the Rust core as a static library with its generated header. CMake calls cargo for it.
include_guard(GLOBAL)

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "pqsim needs Rust. `make build` in ${PQSIM_SOURCE_DIR} installs it.")
endif()
set(cargo_target "${PQSIM_SOURCE_DIR}/target")
if(DEFINED ENV{CARGO_TARGET_DIR})
  get_filename_component(cargo_target "$ENV{CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${PQSIM_SOURCE_DIR}")
endif()
set(PQSIM_PROGRAM "${cargo_target}/release/pqsim")
set(PQSIM_BRIDGE_LIBRARY "${cargo_target}/release/libpqsim_bridge.a")
set(PQSIM_BRIDGE_INCLUDE_DIR "${cargo_target}/cxxbridge")
file(MAKE_DIRECTORY "${PQSIM_BRIDGE_INCLUDE_DIR}")

# The same command as `make build`, so the two share one build of liboqs.
add_custom_target(
  pqsim-cargo
  COMMAND "${CARGO}" build --release --locked
  WORKING_DIRECTORY "${PQSIM_SOURCE_DIR}"
  BYPRODUCTS "${PQSIM_BRIDGE_LIBRARY}" "${PQSIM_PROGRAM}"
  USES_TERMINAL)

add_library(pqsim-bridge STATIC IMPORTED GLOBAL)
add_dependencies(pqsim-bridge pqsim-cargo)
set_target_properties(
  pqsim-bridge
  PROPERTIES IMPORTED_LOCATION "${PQSIM_BRIDGE_LIBRARY}"
             INTERFACE_INCLUDE_DIRECTORIES "${PQSIM_BRIDGE_INCLUDE_DIR}"
             INTERFACE_LINK_LIBRARIES "pthread;dl;m")
