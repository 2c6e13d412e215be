AC_INIT([h5sluice], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([the macros of pkg-config are missing (Debian: pkg-config)])])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([debug-log],
    [AS_HELP_STRING([--disable-debug-log], [compile out the pack, unpack, position and copy traces])])
AS_IF([test "$enable_debug_log" != no],
    [AC_DEFINE([ENABLE_TRACES], [1], [Define to keep the hot-path traces.])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings in the source as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes"
WARNING_CFLAGS="$WARNING_CFLAGS -Wformat=2 -Wvla -Wundef -Wwrite-strings"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_SEARCH_LIBS([dlopen], [dl], [], [H5SLUICE_MISSING([libdl], [libc6-dev])])
AC_SEARCH_LIBS([pthread_create], [pthread], [], [H5SLUICE_MISSING([POSIX threads], [libc6-dev])])

H5SLUICE_MPI
AS_IF([test "$with_mpi" = no], [H5SLUICE_SERIAL_HDF5], [H5SLUICE_PARALLEL_HDF5])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])

# The codec libraries are loaded at run time, so only their headers are needed.
AC_CHECK_HEADER([zlib.h], [], [H5SLUICE_MISSING([zlib], [zlib1g-dev])])
AC_CHECK_HEADER([libdeflate.h], [], [H5SLUICE_MISSING([libdeflate], [libdeflate-dev])])
AC_CHECK_HEADER([lz4.h], [], [H5SLUICE_MISSING([LZ4], [liblz4-dev])])
H5SLUICE_OPTIONAL_CODEC([zstd], [Zstandard], [zstd.h], [libzstd-dev], [HAVE_ZSTD])

# The tests have ISA-L decode what we encode.
H5SLUICE_OPTIONAL_CODEC([isal], [ISA-L], [isa-l/igzip_lib.h], [libisal-dev], [HAVE_ISAL])
AS_IF([test "$ac_cv_header_isa_l_igzip_lib_h" = yes], [ISAL_LIBS=-lisal])
AC_SUBST([ISAL_LIBS])

AC_CHECK_LIB([json-c], [json_tokener_get_parse_end], [have_json_c=yes],
    [AC_MSG_WARN([building without h5sluice-report, which needs json-c 0.14 or later (Debian: libjson-c-dev)])])
AM_CONDITIONAL([HAVE_JSON_C], [test "$have_json_c" = yes])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [have_cmocka=no
     AC_MSG_WARN([cmocka is missing, and "make check" needs it (Debian: libcmocka-dev)])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

H5SLUICE_STOP_IF_MISSING

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$with_mpi" = no], [with_mpi="no MPI"])
AC_MSG_NOTICE([h5sluice will support programs that use $with_mpi, and be installed in $prefix])
