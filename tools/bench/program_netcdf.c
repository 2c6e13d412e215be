/* netCDF-C is loaded when the user names one, since it must be the one that was built for this HDF5. */
#include "support/numbers.h"
#include "support/text.h"
#include "tools/bench/job.h"
#include "tools/bench/program.h"
#include "tools/bench/scratch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* From netcdf.h and netcdf_par.h. */
enum { NC_WRITE = 1, NC_NETCDF4 = 0x1000, NC_UNLIMITED = 0, NC_CHUNKED = 0, NC_COLLECTIVE = 1 };
enum { NC_NAT = 0, NC_SHORT = 3, NC_INT = 4, NC_FLOAT = 5, NC_DOUBLE = 6 };

#define NETCDF_FUNCTIONS(X)                                                    \
    X(int, create_par, (const char *, int, MPI_Comm, MPI_Info, int *))         \
    X(int, open_par, (const char *, int, MPI_Comm, MPI_Info, int *))           \
    X(int, def_dim, (int, const char *, size_t, int *))                        \
    X(int, def_var, (int, const char *, int, int, const int *, int *))         \
    X(int, def_var_chunking, (int, int, int, const size_t *))                  \
    X(int, def_var_deflate, (int, int, int, int, int))                         \
    X(int, enddef, (int))                                                      \
    X(int, inq_varid, (int, const char *, int *))                              \
    X(int, var_par_access, (int, int, int))                                    \
    X(int, put_vara, (int, int, const size_t *, const size_t *, const void *)) \
    X(int, sync, (int))                                                        \
    X(int, close, (int))                                                       \
    X(const char *, strerror, (int))

static struct {
#define X(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    NETCDF_FUNCTIONS(X)
#undef X
} nc;

static void check(int status)
{
    if (status != 0)
        job_abort(nc.strerror(status));
}

static int netcdf_type(hid_t type)
{
    const hid_t types[] = {H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (H5Tequal(type, types[i]) > 0)
            return NC_SHORT + (int)i;
    return NC_NAT;
}

static void find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    job_require(address, EXIT_USAGE, "--netcdf names a library without %s", name);
    memcpy(function, &address, sizeof address);
}

void program_load_netcdf(const struct workload *workload)
{
    const struct options *options = workload->options;
    job_require(workload->pattern->extends, EXIT_USAGE,
                "--netcdf writes only the patterns append, history and reopen, and not %s",
                workload->pattern->name);
    job_require(options->filters.codec == COMPRESS_GZIP && !options->filters.fletcher32, EXIT_USAGE,
                "--netcdf takes only the filters shuffle and gzip");
    job_require(netcdf_type(workload->grid.source->type) != NC_NAT, EXIT_USAGE,
                "--netcdf takes only an input of native int16, int32, float or double");

    void *library = dlopen(options->netcdf, RTLD_NOW);
    job_require(library, EXIT_USAGE, "--netcdf: %s", library ? "" : dlerror());
#define X(result, name, parameters) find(library, "nc_" #name, &nc.name);
    NETCDF_FUNCTIONS(X)
#undef X
    job_require(dlsym(library, "H5check_version") == dlsym(RTLD_NEXT, "H5check_version"), EXIT_USAGE,
                "%s does not use the parallel HDF5 that this program does", text_word(options->netcdf).text);
}

static void copy_lengths(size_t *to, const hsize_t *from, int dims)
{
    for (int d = 0; d < dims; d++)
        to[d] = from[d];
}

static void find_variables(struct output *output)
{
    for (unsigned i = 0; i < output->workload->grid.variables; i++) {
        int variable;
        check(nc.inq_varid((int)output->file, program_variable_name(i).text, &variable));
        check(nc.var_par_access((int)output->file, variable, NC_COLLECTIVE));
        output->variables[i] = variable;
    }
}

static void create_file(struct output *output)
{
    const struct grid *grid = &output->workload->grid;
    const struct compress_request *filters = &output->workload->options->filters;
    size_t chunk[GRID_MAX_DIMS];
    int file, variable, dimensions[GRID_MAX_DIMS];

    check(nc.create_par(scratch_path(SCRATCH_DATA), NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    for (int d = 0; d < grid->shape.dims; d++)
        check(nc.def_dim(file, (char[]){(char)('a' + d), '\0'}, d ? grid->shape.length[d] : NC_UNLIMITED,
                         &dimensions[d]));
    copy_lengths(chunk, grid->chunk.length, grid->chunk.dims);
    for (unsigned i = 0; i < grid->variables; i++) {
        check(nc.def_var(file, program_variable_name(i).text, netcdf_type(grid->source->type),
                         grid->shape.dims, dimensions, &variable));
        check(nc.def_var_chunking(file, variable, NC_CHUNKED, chunk));
        if (output->writer != WRITER_UNCOMPRESSED)
            check(nc.def_var_deflate(file, variable, filters->shuffle, true, (int)filters->level));
    }
    check(nc.enddef(file));
    output->file = file;
    find_variables(output);
}

static void open_file(struct output *output)
{
    int file;

    check(nc.open_par(scratch_path(SCRATCH_DATA), NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    output->file = file;
    find_variables(output);
}

static void write_values(struct output *output, const struct write *write)
{
    size_t start[GRID_MAX_DIMS], count[GRID_MAX_DIMS];

    copy_lengths(start, write->box.start, write->box.shape.dims);
    copy_lengths(count, write->box.shape.length, write->box.shape.dims);
    check(
        nc.put_vara((int)output->file, (int)output->variables[write->variable], start, count, write->values));
}

static void close_file(struct output *output)
{
    if (output->workload->options->sync)
        check(nc.sync((int)output->file));
    check(nc.close((int)output->file));
}

const struct interface program_netcdf = {create_file, open_file, write_values, close_file};
