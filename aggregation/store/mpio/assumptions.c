#include "aggregation/store/mpio/assumptions.h"

#include "aggregation/store/mpio/stand_in.h"
#include "support/numbers.h"
#include "support/path.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { CHUNK_ELEMENTS = 256, CHUNKS = 3, SOME_BYTES = 100, OTHER_BYTES = 120 };

struct trial {
    hid_t dataset;
    struct failure *failure;
};

static struct extent enter(const struct trial *trial, uint64_t chunk, uint32_t bytes, uint32_t mask)
{
    struct extent extent = {.bytes = bytes, .mask = mask};

    stand_in_write(trial->dataset, &(uint64_t){chunk * CHUNK_ELEMENTS}, &extent, trial->failure);
    return extent;
}

static void expect(const struct trial *trial, uint64_t chunk, struct extent expected, const char *otherwise)
{
    struct extent found;

    if (stand_in_read(trial->dataset, &(uint64_t){chunk * CHUNK_ELEMENTS}, &found, trial->failure) &&
        (found.offset != expected.offset || found.bytes != expected.bytes || found.mask != expected.mask))
        failure_record(trial->failure, "%s", otherwise);
}

/* A mask is looked at only once another chunk has been entered, except where it is 0 and always was. */
static void try_index(const struct trial *trial)
{
    stand_in_mark();
    expect(trial, 0, (struct extent){0}, "it finds a chunk in a new dataset");
    const struct extent plain = enter(trial, 0, SOME_BYTES, 0);
    expect(trial, 0, plain, "it does not find a chunk where it put it");
    expect(trial, 1, (struct extent){0}, "it finds a chunk that was never written");

    struct extent masked = enter(trial, 1, SOME_BYTES, 1);
    enter(trial, 2, SOME_BYTES, 0);
    expect(trial, 1, masked, "it loses the filter mask of a chunk");
    if (enter(trial, 0, SOME_BYTES, 0).offset != plain.offset)
        failure_record(trial->failure, "it moves a chunk that keeps its size");

    masked = enter(trial, 1, OTHER_BYTES, 0);
    enter(trial, 2, SOME_BYTES, 0);
    expect(trial, 1, masked, "it keeps the filter mask of a chunk that changes size");
    if (!stand_in_is_untouched())
        failure_record(trial->failure, "it writes into the buffer of H5Dread_chunk itself");
}

static void try_file(const char *path, struct failure *failure)
{
    const uint64_t chunk = CHUNK_ELEMENTS;
    const uint64_t extent = CHUNKS * chunk;
    hid_t access = h5.Pcreate(*h5.file_access);
    hid_t creation = h5.Pcreate(*h5.dataset_create);
    hid_t space = h5.Screate_simple(1, &extent, NULL);
    void *handle = NULL;

    h5.Pset_fapl_mpio(access, mpi.comm_self, mpi.info_null);
    h5.Pset_chunk(creation, 1, &chunk);
    h5.Pset_filter(creation, H5Z_FILTER_FLETCHER32, H5Z_FLAG_OPTIONAL, 0, NULL);
    hid_t file = h5.Fcreate(path, ACCESS_TRUNCATE, H5P_DEFAULT, access);
    if (real_hdf5_check(file < 0 ? file : h5.Fget_vfd_handle(file, H5P_DEFAULT, &handle),
                        "making a scratch file", failure)) {
        H5FD_t *driver = real_hdf5_driver_state(handle, h5.Pget_driver(access));
        if (driver)
            driver->feature_flags &= ~(unsigned long)DRIVER_ALLOCATES_EARLY;
        const struct trial trial = {
            h5.Dcreate2(file, "trial", *h5.byte_type, space, H5P_DEFAULT, creation, H5P_DEFAULT), failure};
        if (real_hdf5_check(trial.dataset, "making a scratch dataset", failure))
            try_index(&trial);
        real_hdf5_release(trial.dataset);
    }
    real_hdf5_release(file);
    real_hdf5_release(space);
    real_hdf5_release(creation);
    real_hdf5_release(access);
}

static bool make_name(char *name, size_t capacity, const char *start, const char *rest)
{
    const int fd = snprintf(name, capacity, "%s%s-XXXXXX", start, rest) < (int)capacity ? mkstemp(name) : -1;
    return fd >= 0 && close(fd) == 0;
}

static void try_somewhere(const char *file_name, struct failure *failure)
{
    char name[PATH_MAX];
    char beside[PATH_MAX];

    if (make_name(name, sizeof name, path_temporary_folder(), "/h5sluice") ||
        (path_resolve(file_name, beside) && make_name(name, sizeof name, beside, ".h5sluice"))) {
        try_file(name, failure);
        unlink(name);
    } else {
        failure_record_errno(failure, errno, "making a scratch file");
    }
}

void assumptions_check(const char *file_name, struct failure *failure)
{
    static struct failure verdict;
    static bool checked;
    unsigned major, minor, release;

    if (!checked)
        try_somewhere(file_name, &verdict);
    checked = true;
    if (verdict.failed && h5.get_libversion(&major, &minor, &release) >= 0)
        failure_record(failure,
                       "h5sluice has not been tested with HDF5 %u.%u.%u, and a trial of it failed: %s", major,
                       minor, release, verdict.cause);
}
