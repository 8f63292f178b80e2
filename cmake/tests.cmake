# Test programs. None is part of the default build: `cmake --build build --target test-programs`.

enable_testing()

# The product with the lexer's policy and the vetting of names off, to test each engine's own layers. Its copies
# of those files take the place of the library's at link time.
add_executable(rowtap-unguarded EXCLUDE_FROM_ALL src/main.c src/sql/guard/policy.c src/source/privacy/shielding.c)
target_compile_definitions(rowtap-unguarded PRIVATE ROWTAP_UNGUARDED)
target_link_libraries(rowtap-unguarded PRIVATE rowtap_core)
add_custom_target(test-programs DEPENDS rowtap rowtap-unguarded)

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE rowtap_core)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(test-programs ${name})
endforeach()

if(ROWTAP_FUZZ)
  add_custom_target(fuzzers)
  file(GLOB fuzz_targets CONFIGURE_DEPENDS tests/fuzz/*_fuzz.c)
  foreach(source IN LISTS fuzz_targets)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE rowtap_core)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()

foreach(name count_tokens dial generated_sql http_get)
  add_executable(${name} EXCLUDE_FROM_ALL tests/programs/${name}.c)
  target_link_libraries(${name} PRIVATE rowtap_core)
  add_dependencies(test-programs ${name})
endforeach()

if(ROWTAP_SANITIZE MATCHES thread)
  target_sources(rowtap_core INTERFACE ${PROJECT_SOURCE_DIR}/tests/programs/glib_annotations.c)
  target_link_libraries(rowtap_core INTERFACE ${CMAKE_DL_LIBS})
endif()

foreach(name drain serial)
  add_executable(${name} EXCLUDE_FROM_ALL bench/exports/${name}.c)
  target_link_libraries(${name} PRIVATE rowtap_core)
endforeach()
target_link_options(serial PRIVATE LINKER:--wrap=g_mutex_lock,--wrap=g_mutex_unlock,--wrap=g_cond_wait)
add_custom_target(bench-programs DEPENDS rowtap count_tokens drain serial)
