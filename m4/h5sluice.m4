# H5SLUICE_MISSING(WHAT, DEBIAN-PACKAGE)
# Notes a missing dependency, so that one run of configure names them all.
AC_DEFUN([H5SLUICE_MISSING], [h5sluice_missing="$h5sluice_missing
  $1 (Debian: $2)"])

AC_DEFUN([H5SLUICE_STOP_IF_MISSING],
    [AS_IF([test -n "$h5sluice_missing"], [AC_MSG_ERROR([these are missing:$h5sluice_missing
docs/install.md says how to name those that are installed in other places.])])])

# H5SLUICE_OPTIONAL_CODEC(OPTION, NAME, HEADER, DEBIAN-PACKAGE, DEFINE)
# Used if found; --with-OPTION insists on it and --without-OPTION leaves it out.
AC_DEFUN([H5SLUICE_OPTIONAL_CODEC], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [require $2 (default: use it if found)])])
    AS_IF([test "$with_$1" != no],
        [AC_CHECK_HEADER([$3], [AC_DEFINE([$5], [1], [Define to use $2.])],
            [AS_IF([test "$with_$1" = yes], [H5SLUICE_MISSING([$2], [$4])],
                [AC_MSG_WARN([building without $2 (Debian: $4)])])])])
])

# H5SLUICE_MPI_OF_HEADER(VARIABLE)
# Sets VARIABLE to openmpi or mpich by the mpi.h that the compiler finds, or to none.
AC_DEFUN([H5SLUICE_MPI_OF_HEADER], [
    $1=none
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>])], [$1=mpich])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return OPEN_MPI;])], [$1=openmpi])
])

# H5SLUICE_MPI
# Sets MPI_FLAVOUR, MPI_CFLAGS and MPI_LIBS.
AC_DEFUN([H5SLUICE_MPI], [
    AC_ARG_WITH([mpi],
        [AS_HELP_STRING([--with-mpi=openmpi|mpich|no],
            [the MPI whose ABI to serve (default: that of CC, else Open MPI if found, else MPICH); no builds for serial files only])])

    dnl A compiler such as mpicc or Cray's cc brings its own MPI, which pkg-config must not override.
    AC_MSG_CHECKING([which MPI the compiler brings])
    H5SLUICE_MPI_OF_HEADER([compiler_mpi])
    AC_MSG_RESULT([$compiler_mpi])
    AS_IF([test -n "$with_mpi"], [],
        [test "$compiler_mpi" != none], [with_mpi=$compiler_mpi],
        [with_mpi=openmpi
         PKG_CHECK_EXISTS([ompi-c], [], [PKG_CHECK_EXISTS([mpich], [with_mpi=mpich])])])
    AS_CASE([$with_mpi],
        [openmpi], [mpi_module=ompi-c mpi_package=libopenmpi-dev],
        [mpich], [mpi_module=mpich mpi_package=libmpich-dev],
        [no], [],
        [AC_MSG_ERROR([--with-mpi takes openmpi, mpich or no, not "$with_mpi"])])
    AC_SUBST([MPI_FLAVOUR], [$with_mpi])
    AS_IF([test "$with_mpi" != no && test "$compiler_mpi" != "$with_mpi"], [PKG_CHECK_MODULES([MPI], [$mpi_module], [], [:])])
])

# H5SLUICE_PARALLEL_HDF5
# After H5SLUICE_MPI. Sets HDF5_CFLAGS and HDF5_LIBS. The library takes only the headers.
AC_DEFUN([H5SLUICE_PARALLEL_HDF5], [
    PKG_CHECK_MODULES([HDF5], [hdf5-$with_mpi], [], [PKG_CHECK_MODULES([HDF5], [hdf5], [], [HDF5_LIBS=-lhdf5])])

    dnl As system headers, they are exempt from our warnings.
    MPI_CFLAGS=`echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g'`
    HDF5_CFLAGS=`echo " $HDF5_CFLAGS" | sed 's/ -I/ -isystem /g'`

    h5sluice_saved_cppflags=$CPPFLAGS h5sluice_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS $HDF5_CFLAGS" LIBS="$HDF5_LIBS $MPI_LIBS $LIBS"
    H5SLUICE_MPI_OF_HEADER([header_mpi])
    AS_CASE([$header_mpi],
        [none], [H5SLUICE_MISSING([MPI], [$mpi_package])],
        [$with_mpi], [],
        [H5SLUICE_MISSING([the mpi.h of $with_mpi: the one that the compiler finds is of $header_mpi],
            [$mpi_package])])

    AC_MSG_CHECKING([for parallel HDF5 1.10.7 or later])
    AC_LINK_IFELSE(
        [AC_LANG_PROGRAM([[#include <hdf5.h>
                           _Static_assert(H5_VERSION_GE(1, 10, 7), "too old");]],
            [[return H5Pset_fapl_mpio(H5P_DEFAULT, MPI_COMM_WORLD, MPI_INFO_NULL);]])],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         H5SLUICE_MISSING([parallel HDF5 1.10.7 or later], [libhdf5-$with_mpi-dev])])
    CPPFLAGS=$h5sluice_saved_cppflags LIBS=$h5sluice_saved_libs
])

# H5SLUICE_SERIAL_HDF5
# The same for --without-mpi.
AC_DEFUN([H5SLUICE_SERIAL_HDF5], [
    PKG_CHECK_MODULES([HDF5], [hdf5-serial], [], [PKG_CHECK_MODULES([HDF5], [hdf5], [], [HDF5_LIBS=-lhdf5])])
    MPI_CFLAGS='-isystem $(top_srcdir)/support/mpi/absent'
    HDF5_CFLAGS=`echo " $HDF5_CFLAGS" | sed 's/ -I/ -isystem /g'`

    h5sluice_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS"
    AC_COMPILE_IFELSE(
        [AC_LANG_PROGRAM([[#include <hdf5.h>
                           #ifdef H5_HAVE_PARALLEL
                           #error
                           #endif
                           _Static_assert(H5_VERSION_GE(1, 10, 7), "too old");]])],
        [], [H5SLUICE_MISSING([serial HDF5 1.10.7 or later], [libhdf5-dev])])
    CPPFLAGS=$h5sluice_saved_cppflags
])
