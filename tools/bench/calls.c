/*
 * The difference sought is far smaller than that between two runs of a program. So one process alternates
 * short batches of direct and wrapped calls, and keeps the quickest batch of each.
 */
#include "tools/bench/calls.h"

#include "tools/bench/job.h"
#include "tools/bench/library.h"
#include "tools/bench/scratch.h"
#include "tools/bench/writer.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 100, BATCH_CALLS = 200, ELEMENTS = 16 };

struct functions {
    __typeof__(H5Dwrite) *write;
    __typeof__(H5Dread) *read;
    __typeof__(H5Oopen) *open;
    __typeof__(H5Oclose) *close;
    __typeof__(MPI_File_write_at) *write_at;
};

#define UNWRAPPED(name) ((__typeof__(name) *)library_unwrapped(#name))

struct targets {
    hid_t parallel_file;
    hid_t parallel_dataset;
    hid_t serial_dataset;
    hid_t collective_list;
    MPI_File plain_file;
    int values[ELEMENTS];
};

static void write_parallel(const struct functions *call, struct targets *on)
{
    CHECKED(call->write(on->parallel_dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, on->values));
}

static void write_together(const struct functions *call, struct targets *on)
{
    CHECKED(
        call->write(on->parallel_dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, on->collective_list, on->values));
}

static void read_parallel(const struct functions *call, struct targets *on)
{
    CHECKED(call->read(on->parallel_dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, on->values));
}

static void write_serial(const struct functions *call, struct targets *on)
{
    CHECKED(call->write(on->serial_dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, on->values));
}

static void read_serial(const struct functions *call, struct targets *on)
{
    CHECKED(call->read(on->serial_dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, on->values));
}

static void open_and_close(const struct functions *call, struct targets *on)
{
    CHECKED(call->close(CHECKED(call->open(on->parallel_file, "values", H5P_DEFAULT))));
}

static void open_write_and_close(const struct functions *call, struct targets *on)
{
    hid_t dataset = CHECKED(call->open(on->parallel_file, "values", H5P_DEFAULT));
    CHECKED(call->write(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, on->values));
    CHECKED(call->close(dataset));
}

static void write_plain(const struct functions *call, struct targets *on)
{
    if (call->write_at(on->plain_file, 0, on->values, ELEMENTS, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        job_abort("MPI_File_write_at failed");
}

/* Once a file has a filtered dataset, the ranks check before each collective write that none is writing that.
 */
enum company { ALONE, TOGETHER, BESIDE_FILTERED };

static const struct {
    const char *name;
    void (*make)(const struct functions *call, struct targets *on);
    enum company company;
} calls[CALLS] = {
    {"H5Dwrite, unfiltered, MPI-IO file", write_parallel, ALONE},
    {"H5Dread, unfiltered, MPI-IO file", read_parallel, ALONE},
    {"H5Dwrite, serial file", write_serial, ALONE},
    {"H5Dread, serial file", read_serial, ALONE},
    {"H5Oopen and H5Oclose, MPI-IO file", open_and_close, ALONE},
    {"MPI_File_write_at", write_plain, ALONE},
    {"H5Oopen, H5Dwrite and H5Oclose", open_write_and_close, ALONE},
    {"H5Dwrite, unfiltered, collective", write_together, TOGETHER},
    {"H5Dwrite, the same beside a filtered one", write_together, BESIDE_FILTERED},
};

static double time_batch(size_t index, const struct functions *call, struct targets *on)
{
    double start = MPI_Wtime();
    for (int i = 0; i < BATCH_CALLS; i++)
        calls[index].make(call, on);
    return (MPI_Wtime() - start) / BATCH_CALLS;
}

static hid_t create_dataset(hid_t file, const char *name, hid_t creation)
{
    hid_t space = CHECKED(H5Screate_simple(1, (hsize_t[]){ELEMENTS}, NULL));
    hid_t dataset =
        CHECKED(H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    return dataset;
}

static void add_filtered_dataset(hid_t file)
{
    hid_t creation = CHECKED(H5Pcreate(H5P_DATASET_CREATE));
    CHECKED(H5Pset_chunk(creation, 1, (hsize_t[]){ELEMENTS}));
    CHECKED(H5Pset_shuffle(creation));
    CHECKED(H5Dclose(create_dataset(file, "filtered", creation)));
    H5Pclose(creation);
}

/* A rank that spun in a barrier would slow the one that is timed. */
static void sleep_until_all_come(void)
{
    MPI_Request request;
    int done = false;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static void measure_each(struct call_cost costs[CALLS], struct targets *on)
{
    const struct functions wrapped = {H5Dwrite, H5Dread, H5Oopen, H5Oclose, MPI_File_write_at};
    const struct functions direct = {UNWRAPPED(H5Dwrite), UNWRAPPED(H5Dread), UNWRAPPED(H5Oopen),
                                     UNWRAPPED(H5Oclose), UNWRAPPED(MPI_File_write_at)};
    job_require(wrapped.write != direct.write, EXIT_FAILURE,
                "h5sluice does not wrap this program's calls, so there is nothing to compare");

    /* Ranks that wrote at once would time the file system's locks, so they do only where they must. */
    for (size_t i = 0; i < CALLS; i++) {
        sleep_until_all_come();
        if (job_rank > 0 && calls[i].company == ALONE)
            continue;
        if (calls[i].company == BESIDE_FILTERED)
            add_filtered_dataset(on->parallel_file);
        job_announce("%s", calls[i].name);
        costs[i] = (struct call_cost){calls[i].name, INFINITY, INFINITY};
        for (int batch = 0; batch < BATCHES; batch++) {
            costs[i].direct_seconds = fmin(costs[i].direct_seconds, time_batch(i, &direct, on));
            costs[i].wrapped_seconds = fmin(costs[i].wrapped_seconds, time_batch(i, &wrapped, on));
        }
    }
    job_announce("%s", "");
}

void calls_measure(struct call_cost costs[CALLS])
{
    struct targets on = {0};
    writer_select(WRITER_H5SLUICE, false);
    hid_t access = CHECKED(H5Pcreate(H5P_FILE_ACCESS));
    CHECKED(H5Pset_fapl_core(access, 1 << 16, false));
    hid_t serial_file = CHECKED(H5Fcreate("in memory", H5F_ACC_EXCL, H5P_DEFAULT, access));
    CHECKED(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    on.parallel_file = CHECKED(H5Fcreate(scratch_path(SCRATCH_DATA), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    on.serial_dataset = create_dataset(serial_file, "values", H5P_DEFAULT);
    on.parallel_dataset = create_dataset(on.parallel_file, "values", H5P_DEFAULT);
    on.collective_list = CHECKED(H5Pcreate(H5P_DATASET_XFER));
    CHECKED(H5Pset_dxpl_mpio(on.collective_list, H5FD_MPIO_COLLECTIVE));
    if (MPI_File_open(MPI_COMM_WORLD, scratch_path(SCRATCH_PLAIN), MPI_MODE_CREATE | MPI_MODE_WRONLY,
                      MPI_INFO_NULL, &on.plain_file) != MPI_SUCCESS)
        job_abort("MPI_File_open failed");

    measure_each(costs, &on);

    MPI_File_close(&on.plain_file);
    H5Dclose(on.parallel_dataset);
    H5Dclose(on.serial_dataset);
    CHECKED(H5Fclose(on.parallel_file));
    H5Fclose(serial_file);
    H5Pclose(on.collective_list);
    H5Pclose(access);
}
