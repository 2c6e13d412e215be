/* What the test programs share. They are plain HDF5 and MPI programs, ignorant of h5sluice. */
#ifndef TEST_HARNESS_PROGRAMS_COMMON_H
#define TEST_HARNESS_PROGRAMS_COMMON_H

#include <hdf5.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the job unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

/* Ends the job if an HDF5 call fails; otherwise gives its result. */
#define MUST(call) not_negative((call), __FILE__, __LINE__, #call)

static inline _Noreturn void give_up(const char *file, int line, const char *text)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    quick_exit(1);
}

static inline int64_t not_negative(int64_t result, const char *file, int line, const char *text)
{
    if (result < 0)
        give_up(file, line, text);
    return result;
}

/* Zeroed, and never NULL. */
static inline void *allocate(size_t bytes)
{
    void *memory = calloc(bytes ? bytes : 1, 1);

    EXPECT(memory);
    return memory;
}

/* Noise that depends on every bit of `x`: SplitMix64's output function. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank;

    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;

    MPI_Comm_size(comm, &size);
    return size;
}

/* With this set, a program of one rank uses HDF5's default driver where it would use MPI-IO. */
static inline bool has_serial_files(void)
{
    return getenv("TEST_SERIAL_FILES") != NULL;
}

static inline hid_t mpio_access(MPI_Comm comm)
{
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));

    if (!has_serial_files())
        MUST(H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL));
    return access;
}

static inline hid_t create_file(const char *path, MPI_Comm comm)
{
    hid_t access = mpio_access(comm);
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));

    H5Pclose(access);
    return file;
}

static inline hid_t create_file_in_format(const char *path, MPI_Comm comm, H5F_libver_t oldest)
{
    hid_t access = mpio_access(comm);

    MUST(H5Pset_libver_bounds(access, oldest, H5F_LIBVER_LATEST));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    return file;
}

static inline hid_t open_file(const char *path, unsigned flags, MPI_Comm comm)
{
    hid_t access = mpio_access(comm);
    hid_t file = MUST(H5Fopen(path, flags, access));

    H5Pclose(access);
    return file;
}

static inline hid_t collective_transfer(void)
{
    hid_t transfer = MUST(H5Pcreate(H5P_DATASET_XFER));

    if (!has_serial_files())
        MUST(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    return transfer;
}

static inline herr_t read_chunk(hid_t dataset, const hsize_t *corner, uint32_t *mask, void *buffer,
                                size_t room)
{
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset, H5P_DEFAULT, corner, mask, buffer, &room);
#else
    (void)room;
    return H5Dread_chunk(dataset, H5P_DEFAULT, corner, mask, buffer);
#endif
}

#endif
