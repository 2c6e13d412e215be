/*
 * A netCDF-4 model that knows nothing of h5sluice. It writes the same field to history.nc and to restart.nc:
 * in parallel, or with the argument "serial" from its one rank without MPI-IO. See model.rules.
 */
#include <math.h>
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 4, ROWS = 180, COLUMNS = 360 };

static const float land = -999.9F;

static void check(int status)
{
    if (status == NC_NOERR)
        return;
    fprintf(stderr, "model: %s\n", nc_strerror(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void write_file(const char *name, int is_serial, size_t first_row, size_t rows)
{
    static float values[ROWS * COLUMNS];
    int file, axes[3], variable;

    check(is_serial ? nc_create(name, NC_NETCDF4, &file)
                    : nc_create_par(name, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "time", NC_UNLIMITED, &axes[0]));
    check(nc_def_dim(file, "lat", ROWS, &axes[1]));
    check(nc_def_dim(file, "lon", COLUMNS, &axes[2]));
    check(nc_def_var(file, "temperature", NC_FLOAT, 3, axes, &variable));
    check(nc_put_att_float(file, variable, "missing_value", NC_FLOAT, 1, &land));
    check(nc_enddef(file));
    if (!is_serial)
        check(nc_var_par_access(file, variable, NC_COLLECTIVE));

    for (size_t step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < rows * COLUMNS; i++) {
            const size_t row = first_row + i / COLUMNS, column = i % COLUMNS;
            const float wave = sinf((float)row / 29) * cosf((float)(column + step) / 17);
            values[i] = wave > 0.8F ? land : 285 + 12 * wave;
        }
        check(nc_put_vara_float(file, variable, (size_t[]){step, first_row, 0}, (size_t[]){1, rows, COLUMNS},
                                values));
    }
    check(nc_close(file));
}

int main(int argc, char **argv)
{
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int is_serial = argc > 1 && strcmp(argv[1], "serial") == 0;
    const size_t first_row = (size_t)(ROWS * rank / ranks),
                 rows = (size_t)(ROWS * (rank + 1) / ranks) - first_row;

    write_file("history.nc", is_serial, first_row, rows);
    write_file("restart.nc", is_serial, first_row, rows);
    return MPI_Finalize();
}
