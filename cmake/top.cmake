# Only the full screen of `top` needs it.
pkg_check_modules(NCURSESW IMPORTED_TARGET ncursesw)
if(NCURSESW_FOUND)
  target_compile_definitions(core PRIVATE HAVE_NCURSESW)
  target_link_libraries(core PRIVATE PkgConfig::NCURSESW)
else()
  message(WARNING "Without ncursesw, 'rdmatrace top' prints only plain frames")
endif()
