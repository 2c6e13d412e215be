# H5SLUICE_MISSING(WHAT, DEBIAN-PACKAGE)
# Notes a missing dependency, so that one run of configure names them all.
AC_DEFUN([H5SLUICE_MISSING], [h5sluice_missing="$h5sluice_missing
  $1 (Debian: $2)"])

AC_DEFUN([H5SLUICE_STOP_IF_MISSING],
    [AS_IF([test -n "$h5sluice_missing"], [AC_MSG_ERROR([these are missing:$h5sluice_missing])])])

# H5SLUICE_OPTIONAL_CODEC(OPTION, NAME, HEADER, DEBIAN-PACKAGE, DEFINE)
# Used if found; --with-OPTION insists on it and --without-OPTION leaves it out.
AC_DEFUN([H5SLUICE_OPTIONAL_CODEC], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [require $2 (default: use it if found)])])
    AS_IF([test "$with_$1" != no],
        [AC_CHECK_HEADER([$3], [AC_DEFINE([$5], [1], [Define to use $2.])],
            [AS_IF([test "$with_$1" = yes], [H5SLUICE_MISSING([$2], [$4])],
                [AC_MSG_WARN([building without $2 (Debian: $4)])])])])
])

# H5SLUICE_PARALLEL_HDF5
# Sets MPI_CFLAGS, MPI_LIBS, HDF5_CFLAGS and HDF5_LIBS. The library takes only the headers.
AC_DEFUN([H5SLUICE_PARALLEL_HDF5], [
    AC_ARG_WITH([mpi],
        [AS_HELP_STRING([--with-mpi=openmpi|mpich], [the MPI whose ABI to serve (default: openmpi)])],
        [], [with_mpi=openmpi])
    AS_CASE([$with_mpi],
        [openmpi], [mpi_module=ompi-c mpi_package=libopenmpi-dev],
        [mpich], [mpi_module=mpich mpi_package=libmpich-dev],
        [AC_MSG_ERROR([--with-mpi takes openmpi or mpich, not "$with_mpi"])])
    AC_SUBST([MPI_FLAVOUR], [$with_mpi])

    # Without a pkg-config file the compiler may still know them, as mpicc and Cray's cc do.
    PKG_CHECK_MODULES([MPI], [$mpi_module], [], [:])
    PKG_CHECK_MODULES([HDF5], [hdf5-$with_mpi], [], [PKG_CHECK_MODULES([HDF5], [hdf5], [], [HDF5_LIBS=-lhdf5])])

    # As system headers, they are exempt from our warnings.
    MPI_CFLAGS=`echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g'`
    HDF5_CFLAGS=`echo " $HDF5_CFLAGS" | sed 's/ -I/ -isystem /g'`

    h5sluice_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS $HDF5_CFLAGS"
    AC_CHECK_HEADER([mpi.h], [], [H5SLUICE_MISSING([MPI], [$mpi_package])])
    AC_CHECK_DECL([H5Pset_fapl_mpio], [],
        [H5SLUICE_MISSING([parallel HDF5], [libhdf5-$with_mpi-dev])], [#include <hdf5.h>])
    CPPFLAGS=$h5sluice_saved_cppflags
])
