# The ns-3 project's own binary release, the `ns3` wheel, pinned by hash and unpacked into the user's cache.
# Only its headers and libraries are used, so the Python that it was built for does not matter.

function(pqsim_ns3_wheel root_variable)
  set(version 3.44.post0)
  set(sha256 2a98479a4a3a1bb819b95ce061871a9d068268b42351b8f0ef598160939ba7ce)

  if(NOT "$ENV{PQSIM_CACHE}" STREQUAL "")
    get_filename_component(cache "$ENV{PQSIM_CACHE}" ABSOLUTE)
  elseif(IS_ABSOLUTE "$ENV{XDG_CACHE_HOME}")
    set(cache "$ENV{XDG_CACHE_HOME}/pqsim")
  else()
    set(cache "$ENV{HOME}/.cache/pqsim")
  endif()
  set(root "${cache}/ns3-${version}")
  set(${root_variable} "${root}" PARENT_SCOPE)
  if(EXISTS "${root}" OR (DEFINED NS3_DOWNLOAD AND NOT NS3_DOWNLOAD))
    return()
  endif()

  execute_process(COMMAND uname -sm OUTPUT_VARIABLE platform OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT platform STREQUAL "Linux x86_64")
    message(FATAL_ERROR "The ns-3 wheel is for Linux on x86-64, and this is ${platform}. Install ns-3 and set "
                        "NS3_DIR. On Debian: apt-get install libns3-dev, then NS3_DIR=/usr.")
  endif()
  file(LOCK "${root}.lock" GUARD FUNCTION)
  if(EXISTS "${root}")
    return()
  endif()

  message(NOTICE "Downloading ns-3 ${version} (69 MB) into ${root}")
  set(work "${root}.partial")
  file(REMOVE_RECURSE "${work}")
  file(WRITE "${work}/requirements.txt" "ns3==${version} --hash=sha256:${sha256}\n")
  execute_process(
    COMMAND python3 -m pip download --quiet --no-deps --require-hashes --only-binary=:all: --python-version 3.11
            --platform manylinux_2_28_x86_64 --requirement requirements.txt
    WORKING_DIRECTORY "${work}"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not download ns-3 (${failed}). It needs python3-pip and the network. To use "
                        "an ns-3 of your own instead, set NS3_DIR.")
  endif()
  file(GLOB wheel "${work}/*.whl")
  file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${work}" PATTERNS ns3/include/ns3 ns3/lib64)
  file(RENAME "${work}/ns3" "${root}")
  file(REMOVE_RECURSE "${work}")
endfunction()
