/* compress_netcdf start|restart FILE: plain netCDF-4 with its default, independent access. Element i is i. */
#include "common.h"

#include <netcdf.h>
#include <netcdf_par.h>

enum { ROWS = 600, COLUMNS = 1000 };

/* netCDF-C looks at a variable's filters when it is first asked about the variable. */
static int find(int file, const char *name, int access)
{
    int variable, dimensions;

    EXPECT(nc_inq_varid(file, name, &variable) == NC_NOERR);
    EXPECT(nc_inq_varndims(file, variable, &dimensions) == NC_NOERR && dimensions == 2);
    EXPECT(nc_var_par_access(file, variable, access) == NC_NOERR);
    return variable;
}

static void read_back(const char *path)
{
    int file, value;

    EXPECT(nc_open_par(path, NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file) == NC_NOERR);
    const int variable = find(file, "grid", NC_INDEPENDENT);
    if (rank_in(MPI_COMM_WORLD) == 1)
        EXPECT(nc_get_var1_int(file, variable, (size_t[]){2, 3}, &value) == NC_NOERR &&
               value == 2 * COLUMNS + 3);
    EXPECT(nc_close(file) == NC_NOERR);
}

static void put_rows(int file, const char *name, size_t first, size_t end, int access)
{
    const int variable = find(file, name, access);
    int values[COLUMNS];

    for (size_t row = first + rank_in(MPI_COMM_WORLD); row < end; row += size_of(MPI_COMM_WORLD)) {
        for (int i = 0; i < COLUMNS; i++)
            values[i] = (int)row * COLUMNS + i;
        EXPECT(nc_put_vara_int(file, variable, (size_t[]){row, 0}, (size_t[]){1, COLUMNS}, values) ==
               NC_NOERR);
    }
}

static int define(const char *path)
{
    int file, time, y, x, variable;

    EXPECT(nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file) == NC_NOERR);
    EXPECT(nc_def_dim(file, "time", NC_UNLIMITED, &time) == NC_NOERR);
    EXPECT(nc_def_dim(file, "y", ROWS, &y) == NC_NOERR);
    EXPECT(nc_def_dim(file, "x", COLUMNS, &x) == NC_NOERR);
    EXPECT(nc_def_var(file, "grid", NC_INT, 2, (int[]){y, x}, &variable) == NC_NOERR);
    EXPECT(nc_def_var(file, "series", NC_INT, 2, (int[]){time, x}, &variable) == NC_NOERR);
    EXPECT(nc_enddef(file) == NC_NOERR);
    return file;
}

int main(int argc, char **argv)
{
    int file;

    MPI_Init(&argc, &argv);
    bool again = strcmp(argv[1], "restart") == 0;
    if (again)
        EXPECT(nc_open_par(argv[2], NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file) == NC_NOERR);
    else
        file = define(argv[2]);

    put_rows(file, "grid", again ? 301 : 0, again ? ROWS : 301, NC_INDEPENDENT);
    put_rows(file, "series", again ? 10 : 0, again ? 20 : 10, NC_COLLECTIVE);
    EXPECT(nc_close(file) == NC_NOERR);
    read_back(argv[2]);
    MPI_Finalize();
    return 0;
}
