#include "tools/bench/job.h"
#include "tools/bench/program.h"
#include "tools/bench/scratch.h"

#include <stdlib.h>
#include <string.h>

/* Also makes the transfer list. */
static hid_t make_access_list(struct output *output)
{
    const bool independent = output->workload->pattern->independent &&
                             (writer_is_routed(output->writer) || output->writer == WRITER_UNCOMPRESSED ||
                              output->workload->pattern->reads);
    hid_t access = CHECKED(H5Pcreate(H5P_FILE_ACCESS));

    output->transfer = CHECKED(H5Pcreate(H5P_DATASET_XFER));
    if (output->workload->options->serial)
        return access;
    CHECKED(H5Pset_dxpl_mpio(output->transfer, independent ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE));
    CHECKED(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    return access;
}

static void create_file(struct output *output)
{
    const struct workload *workload = output->workload;
    const struct grid *grid = &workload->grid;
    struct shape first = grid->shape;
    struct shape most = grid->shape;
    if (workload->pattern->extends) {
        first.length[0] = 0;
        most.length[0] = H5S_UNLIMITED;
    }
    hid_t access = make_access_list(output);
    hid_t space = CHECKED(H5Screate_simple(first.dims, first.length, most.length));
    hid_t creation = CHECKED(H5Pcreate(H5P_DATASET_CREATE));

    output->file = CHECKED(H5Fcreate(scratch_path(SCRATCH_DATA), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    CHECKED(H5Pset_chunk(creation, grid->chunk.dims, grid->chunk.length));
    if (output->writer != WRITER_UNCOMPRESSED && !writer_set_filters(creation, &workload->options->filters))
        job_abort("neither HDF5 nor this build of h5sluice has the codec");
    for (unsigned i = 0; i < grid->variables; i++)
        output->variables[i] =
            CHECKED(H5Dcreate2(output->file, program_variable_name(i).text, grid->source->type, space,
                               H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    H5Pclose(access);
}

static void open_file(struct output *output)
{
    hid_t access = make_access_list(output);

    output->file = CHECKED(H5Fopen(scratch_path(SCRATCH_DATA),
                                   output->workload->pattern->reads ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access));
    for (unsigned i = 0; i < output->workload->grid.variables; i++)
        output->variables[i] = CHECKED(H5Dopen2(output->file, program_variable_name(i).text, H5P_DEFAULT));
    H5Pclose(access);
}

/* Gives the selection of a step that the dataset has been extended for. */
static hid_t extend(hid_t dataset, struct shape extent, const struct box *box)
{
    extent.length[0] = box->start[0] + 1;
    CHECKED(H5Dset_extent(dataset, extent.length));
    hid_t space = CHECKED(H5Dget_space(dataset));
    box_select(box, space);
    return space;
}

static void write_values(struct output *output, const struct write *write)
{
    const struct grid *grid = &output->workload->grid;
    const bool extends = output->workload->pattern->extends;
    hid_t dataset = output->variables[write->variable];
    hid_t space = extends ? extend(dataset, grid->shape, &write->box) : write->file_space;

    CHECKED(
        H5Dwrite(dataset, grid->source->type, write->memory_space, space, output->transfer, write->values));
    if (extends)
        H5Sclose(space);
}

static void close_file(struct output *output)
{
    for (unsigned i = 0; i < output->workload->grid.variables; i++)
        CHECKED(H5Dclose(output->variables[i]));
    if (output->workload->options->sync && !output->workload->pattern->reads)
        CHECKED(H5Fflush(output->file, H5F_SCOPE_GLOBAL));
    CHECKED(H5Fclose(output->file));
    H5Pclose(output->transfer);
}

double program_read(const struct workload *workload, bool *correct)
{
    const struct writes *reads = &workload->writes;
    const struct source *source = workload->grid.source;
    size_t *ends = job_allocate(reads->count + 1, sizeof *ends);
    int64_t dataset = H5I_INVALID_HID;
    struct output output = {workload, WRITER_HDF5, .variables = &dataset};

    ends[0] = 0;
    for (size_t i = 0; i < reads->count; i++)
        ends[i + 1] =
            ends[i] + (size_t)H5Sget_select_npoints(reads->each[i].memory_space) * source->element_bytes;
    unsigned char *found = memset(job_allocate(ends[reads->count], 1), 0x5a, ends[reads->count]);

    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    open_file(&output);
    for (size_t i = 0; i < reads->count; i++)
        CHECKED(H5Dread(dataset, source->type, reads->each[i].memory_space, reads->each[i].file_space,
                        output.transfer, found + ends[i]));
    close_file(&output);
    const double seconds = MPI_Wtime() - start;

    *correct = true;
    for (size_t i = 0; i < reads->count; i++)
        *correct &= memcmp(found + ends[i], reads->each[i].values, ends[i + 1] - ends[i]) == 0;
    free(found);
    free(ends);
    return seconds;
}

const struct interface program_hdf5 = {create_file, open_file, write_values, close_file};
