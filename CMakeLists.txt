cmake_minimum_required(VERSION 3.18)
project(rowtap VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Read-only database access for AI agents, over MCP")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

option(ROWTAP_WERROR "Treat warnings as errors" ON)
option(ROWTAP_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(ROWTAP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${ROWTAP_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 ROWTAP_VERSION="${PROJECT_VERSION}")
if(NOT CMAKE_CROSSCOMPILING)
  add_link_options(LINKER:--as-needed)
endif()
if(ROWTAP_FUZZ)
  set(ROWTAP_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(ROWTAP_SANITIZE)
  add_compile_options(-fsanitize=${ROWTAP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${ROWTAP_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/npm_packages.cmake)
include(cmake/drivers.cmake)
include(cmake/token_tables.cmake)
include(cmake/chart_page.cmake)

pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.68 jansson libmicrohttpd cjose libcurl
                  libzstd libdeflate libxxhash zlib snappy ${DRIVER_PACKAGES})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cc)
list(FILTER sources EXCLUDE REGEX "/src/main\\.c$|/src/token/generate/")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/src/os/posix/")
else()
  list(FILTER sources EXCLUDE REGEX "/src/os/windows/")
endif()
foreach(folder IN LISTS DRIVERS_LEFT_OUT)
  list(FILTER sources EXCLUDE REGEX "/src/driver/${folder}/")
endforeach()

add_library(rowtap_core STATIC ${sources} ${TOKEN_TABLES})
target_include_directories(rowtap_core PUBLIC src)
target_link_libraries(rowtap_core PUBLIC PkgConfig::LIBRARIES ${DRIVER_LIBRARIES} Threads::Threads m)
set_source_files_properties(src/driver/registry.c PROPERTIES COMPILE_DEFINITIONS "${DRIVER_DEFINITIONS}")
if(WIN32)
  include(cmake/windows.cmake)
endif()

add_executable(rowtap src/main.c)
target_link_libraries(rowtap PRIVATE rowtap_core)
# Much of the start is the loader looking for symbols, library by library. These hold the most, so they go first.
if(NOT ROWTAP_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  target_link_options(rowtap PRIVATE
    LINKER:--push-state,--no-as-needed,-lcrypto,-lc,-lstdc++$<$<BOOL:${ROWTAP_WITH_SQLITE}>:$<COMMA>-lsqlite3>,--pop-state)
endif()

include(cmake/tests.cmake)
include(cmake/package.cmake)
