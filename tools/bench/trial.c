#include "tools/bench/trial.h"

#include "tools/bench/job.h"
#include "tools/bench/memory.h"
#include "tools/bench/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DATASET "values"

static hid_t create_dataset(const struct workload *workload, enum writer writer, hid_t file)
{
    const struct grid *grid = &workload->grid;
    struct shape first = grid->shape;
    struct shape most = grid->shape;
    if (workload->pattern->extends) {
        first.length[0] = 0;
        most.length[0] = H5S_UNLIMITED;
    }
    hid_t space = CHECKED(H5Screate_simple(first.dims, first.length, most.length));
    hid_t creation = CHECKED(H5Pcreate(H5P_DATASET_CREATE));
    CHECKED(H5Pset_chunk(creation, grid->chunk.dims, grid->chunk.length));
    if (writer != WRITER_UNCOMPRESSED && !writer_set_filters(creation, &workload->options->filters))
        job_abort("neither HDF5 nor this build of h5sluice has the codec");
    hid_t dataset =
        CHECKED(H5Dcreate2(file, DATASET, grid->source->type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

/* This is all that is timed, and it is what any parallel HDF5 program does. */
static void write_file(const struct workload *workload, enum writer writer, const struct writes *writes)
{
    const bool independent = workload->pattern->independent && writer != WRITER_HDF5;
    hid_t access = CHECKED(H5Pcreate(H5P_FILE_ACCESS));
    hid_t transfer = CHECKED(H5Pcreate(H5P_DATASET_XFER));
    CHECKED(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    CHECKED(H5Pset_dxpl_mpio(transfer, independent ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE));

    hid_t file = CHECKED(H5Fcreate(scratch_path(SCRATCH_DATA), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t dataset = create_dataset(workload, writer, file);
    struct shape extent = workload->grid.shape;
    for (size_t i = 0; i < writes->count; i++) {
        const struct write *write = &writes->each[i];
        extent.length[0] = i + 1;
        if (workload->pattern->extends)
            CHECKED(H5Dset_extent(dataset, extent.length));
        CHECKED(H5Dwrite(dataset, workload->grid.source->type, write->memory_space, write->file_space,
                         transfer, write->values));
    }
    CHECKED(H5Dclose(dataset));
    if (workload->options->sync)
        CHECKED(H5Fflush(file, H5F_SCOPE_GLOBAL));
    CHECKED(H5Fclose(file));
    H5Pclose(transfer);
    H5Pclose(access);
}

/* Each rank reads its share of whole chunks, whatever it wrote. */
static void read_back(const struct grid *grid, struct trial *trial)
{
    const struct box share = grid_share(grid, 0, job_rank, job_ranks);
    const size_t bytes = shape_elements(&share.shape) * grid->source->element_bytes;
    unsigned char *expected = job_allocate(bytes, 1);
    unsigned char *found = job_allocate(bytes, 1);
    grid_copy_box(grid, &share, expected);
    for (size_t i = 0; i < bytes; i++)
        found[i] = (unsigned char)~expected[i];

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (bytes > 0) {
        hid_t file = CHECKED(H5Fopen(scratch_path(SCRATCH_DATA), H5F_ACC_RDONLY, H5P_DEFAULT));
        hid_t dataset = CHECKED(H5Dopen2(file, DATASET, H5P_DEFAULT));
        hid_t in_file = CHECKED(H5Dget_space(dataset));
        hid_t in_memory = CHECKED(H5Screate_simple(share.shape.dims, share.shape.length, NULL));
        CHECKED(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, share.start, NULL, share.shape.length, NULL));
        CHECKED(H5Dread(dataset, grid->source->type, in_memory, in_file, H5P_DEFAULT, found));
        H5Sclose(in_memory);
        H5Sclose(in_file);
        H5Dclose(dataset);
        H5Fclose(file);
    }
    trial->read_seconds = MPI_Wtime() - start;
    trial->correct = memcmp(found, expected, bytes) == 0;
    free(found);
    free(expected);
}

struct trial trial_run(const struct workload *workload, enum writer writer)
{
    struct trial trial;
    writer_select(writer, workload->pattern->defers);
    scratch_empty();
    double resident_bytes = memory_reset_peak();

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    write_file(workload, writer, &workload->writes);
    trial.write_seconds = MPI_Wtime() - start;
    trial.growth_bytes = memory_peak_bytes() - resident_bytes;
    trial.peak_bytes = resident_bytes + trial.growth_bytes;

    writer_select(WRITER_HDF5, false);
    read_back(&workload->grid, &trial);
    return trial;
}

static bool report_shows_routing(void)
{
    static const char key[] = "\"routed_writes\":";
    char report[16384] = "";
    FILE *file = fopen(scratch_path(SCRATCH_REPORT), "r");
    if (!file)
        return false;
    report[fread(report, 1, sizeof report - 1, file)] = '\0';
    fclose(file);
    const char *entry = strstr(report, key);
    return entry && strtol(entry + strlen(key), NULL, 10) > 0;
}

/* Rank 0 writes the first element. */
static void write_one_element(const struct workload *workload, enum writer writer)
{
    const hsize_t origin[GRID_MAX_DIMS] = {0};
    struct shape extent = workload->grid.shape;
    if (workload->pattern->extends)
        extent.length[0] = 1;
    struct write write = {
        .memory_space = CHECKED(H5Screate_simple(1, (hsize_t[]){1}, NULL)),
        .file_space = CHECKED(H5Screate_simple(extent.dims, extent.length, NULL)),
        .values = workload->grid.source->values,
    };
    CHECKED(H5Sselect_elements(write.file_space, H5S_SELECT_SET, 1, origin));
    if (job_rank > 0) {
        CHECKED(H5Sselect_none(write.memory_space));
        CHECKED(H5Sselect_none(write.file_space));
    }
    write_file(workload, writer, &(struct writes){1, &write});
    H5Sclose(write.memory_space);
    H5Sclose(write.file_space);
}

void trial_rehearse(const struct workload *workload, enum writer writer)
{
    const char *current = getenv("H5SLUICE_REPORT");
    char *users_report = strdup(current ? current : "");
    if (!users_report)
        job_abort("out of memory");
    writer_select(writer, workload->pattern->defers);
    scratch_empty();
    setenv("H5SLUICE_REPORT", scratch_path(SCRATCH_REPORT), 1);
    write_one_element(workload, writer);
    setenv("H5SLUICE_REPORT", users_report, 1);
    free(users_report);

    const bool wanted = writer == WRITER_H5SLUICE;
    job_require(job_rank > 0 || report_shows_routing() == wanted, EXIT_FAILURE, "%s",
                wanted
                    ? "h5sluice does not route this write, so there is nothing to compare; "
                      "H5SLUICE_DEBUG=route says why"
                    : "h5sluice routes this write although it is disabled, so there is nothing to compare");
}
