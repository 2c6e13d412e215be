/* records appended|reopened|check FILE: a netCDF-4 program with deflated variables. */
#include "common.h"

#include <netcdf.h>
#include <netcdf_par.h>

#define NC(call) EXPECT((call) == NC_NOERR)

enum { VARIABLES = 70, RECORDS = 3, WIDTH = 120 };

static float value(int variable, size_t record, size_t x)
{
    return (float)(variable * 1000 + (int)record * WIDTH + (int)x) / 4;
}

static int define(const char *path, size_t records)
{
    int file, dimensions[2], variable;

    NC(nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    NC(nc_def_dim(file, "record", records, &dimensions[0]));
    NC(nc_def_dim(file, "x", WIDTH, &dimensions[1]));
    for (int i = 0; i < VARIABLES; i++) {
        char name[16];

        snprintf(name, sizeof name, "field%d", i);
        NC(nc_def_var(file, name, NC_FLOAT, 2, dimensions, &variable));
        NC(nc_def_var_deflate(file, variable, true, true, 3));
    }
    NC(nc_enddef(file));
    return file;
}

/* The first `writers` ranks share each record; the others pass a count of zero. */
static void write_records(int file, int writers)
{
    size_t rank = rank_in(MPI_COMM_WORLD), width = rank < (size_t)writers ? WIDTH / writers : 0;
    float row[WIDTH];

    for (size_t record = 0; record < RECORDS; record++) {
        for (int variable = 0; variable < VARIABLES; variable++) {
            const size_t start[] = {width ? record : 0, rank * width}, count[] = {width > 0, width};

            for (size_t x = 0; x < width; x++)
                row[x] = value(variable, record, start[1] + x);
            NC(nc_put_vara_float(file, variable, start, count, row));
        }
    }
}

static void check(int file)
{
    float all[RECORDS][WIDTH];

    for (int variable = 0; variable < VARIABLES; variable++) {
        NC(nc_get_vara_float(file, variable, (size_t[]){0, 0}, (size_t[]){RECORDS, WIDTH}, all[0]));
        for (size_t record = 0; record < RECORDS; record++)
            for (size_t x = 0; x < WIDTH; x++)
                EXPECT(all[record][x] == value(variable, record, x));
    }
}

int main(int argc, char **argv)
{
    int file;

    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "appended") == 0) {
        file = define(argv[2], NC_UNLIMITED);
        for (int variable = 0; variable < VARIABLES; variable++)
            NC(nc_var_par_access(file, variable, NC_COLLECTIVE));
        write_records(file, size_of(MPI_COMM_WORLD) - 1);
    } else if (strcmp(argv[1], "reopened") == 0) {
        /* The variables of a reopened file are independent. */
        NC(nc_close(define(argv[2], RECORDS)));
        NC(nc_open_par(argv[2], NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
        write_records(file, size_of(MPI_COMM_WORLD));
    } else {
        NC(nc_open(argv[2], NC_NOWRITE, &file));
        check(file);
    }
    NC(nc_close(file));
    MPI_Finalize();
    return 0;
}
