/*
 * An ordinary netCDF-4 program: each rank writes its own planes of one compressed variable.
 *
 *     mpicc write_netcdf.c -o write_netcdf -I$(pkg-config --variable=prefix netcdf-mpi)/include \
 *         $(pkg-config --libs netcdf-mpi) -lm
 *     mpirun -np 2 h5sluice --report -- ./write_netcdf waves.nc
 *
 * Those are the flags for Debian's libnetcdf-mpi-dev, whose --cflags miss the headers.
 */
#include <math.h>
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>

enum { PLANES_PER_RANK = 32, SIDE = 256 };

static void check(int status)
{
    if (status != NC_NOERR) {
        fprintf(stderr, "write_netcdf: %s\n", nc_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: write_netcdf OUTPUT\n", stderr);
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    static float waves[PLANES_PER_RANK][SIDE][SIDE];
    const int first = rank * PLANES_PER_RANK;
    for (int z = 0; z < PLANES_PER_RANK; z++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                waves[z][y][x] = (float)(sin(0.05 * (x + first + z)) * cos(0.03 * y));

    int file, dimensions[3], variable;
    check(nc_create_par(argv[1], NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "z", (size_t)ranks * PLANES_PER_RANK, &dimensions[0]));
    check(nc_def_dim(file, "y", SIDE, &dimensions[1]));
    check(nc_def_dim(file, "x", SIDE, &dimensions[2]));
    check(nc_def_var(file, "waves", NC_FLOAT, 3, dimensions, &variable));
    check(nc_def_var_chunking(file, variable, NC_CHUNKED, (size_t[]){4, SIDE, SIDE}));
    check(nc_def_var_deflate(file, variable, NC_SHUFFLE, 1, 4));
    check(nc_enddef(file));

    check(nc_var_par_access(file, variable, NC_COLLECTIVE));
    check(nc_put_vara_float(file, variable, (size_t[]){(size_t)first, 0, 0},
                            (size_t[]){PLANES_PER_RANK, SIDE, SIDE}, &waves[0][0][0]));
    check(nc_close(file));
    MPI_Finalize();
    return 0;
}
