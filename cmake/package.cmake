set(CPACK_GENERATOR DEB RPM TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The rdmatrace authors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Find what went wrong with RDMA, from a trace")
set(CPACK_PACKAGE_DESCRIPTION
  "rdmatrace follows each RDMA memory region through a Linux trace, and reports
what went wrong, with the events that prove it.")
set(CPACK_STRIP_FILES ON)
# Whatever the umask of whoever builds the package.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS trace-cmd)
# Depends comes from dpkg's record of the libraries, which only Debian and its kin have.
if(EXISTS /etc/debian_version)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
else()
  list(REMOVE_ITEM CPACK_GENERATOR DEB)
endif()

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE "BSD-2-Clause OR GPL-2.0")
set(CPACK_RPM_PACKAGE_GROUP Development/Debuggers)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
# Other packages own these folders.
# Other packages own these folders. With this list set, CPack ignores its _ADDITION.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST /usr /usr/bin /usr/include /usr/lib /usr/share
  /usr/share/doc /usr/share/man /usr/share/man/man1 /usr/share/bash-completion
  /usr/share/bash-completion/completions /usr/${CMAKE_INSTALL_LIBDIR}
  /usr/${CMAKE_INSTALL_LIBDIR}/pkgconfig /usr/lib/systemd /usr/lib/systemd/system)

include(CPack)
