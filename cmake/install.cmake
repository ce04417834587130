# Every destination is relative to the prefix, so an installed tree can be moved.
include(GNUInstallDirs)

install(TARGETS rdmatrace)
install(FILES packaging/rdmatrace.bash RENAME rdmatrace
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/rdmatrace-metrics.service DESTINATION lib/systemd/system)
install(FILES packaging/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmatrace)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY LICENSES docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The page is made by running the program, which a cross build cannot do.
if(RDMATRACE_MAN_PAGE AND NOT CMAKE_CROSSCOMPILING)
  set(page ${PROJECT_BINARY_DIR}/rdmatrace.1)
  set(template ${PROJECT_SOURCE_DIR}/packaging/rdmatrace.1.in)
  add_custom_command(OUTPUT ${page}
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/man-page.sh $<TARGET_FILE:rdmatrace> ${template} ${page}
    DEPENDS rdmatrace ${template} scripts/man-page.sh scripts/help-to-roff.awk
    VERBATIM)
  add_custom_target(man_page ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
