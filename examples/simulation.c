/*
 * An ordinary parallel HDF5 program. It lets heat spread through a block of material, then saves the
 * temperatures, compressed, and says how long that took. Given a dataset, it saves that instead.
 *
 *     mpirun -np 2 simulation OUTPUT [FILE DATASET]
 */
#include "array.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 384, SIDE = 256, PLANE = SIDE * SIDE, STEPS = 3 };

/* Warm and cold regions, with a grain of up to one degree. */
static void set_initial_state(float *cells, size_t first_plane, size_t planes)
{
    float waves[DEPTH + SIDE];
    for (int i = 0; i < DEPTH + SIDE; i++)
        waves[i] = sinf(0.04F * (float)i);
    for (size_t i = 0; i < planes * PLANE; i++) {
        size_t z = first_plane + i / PLANE, y = i / SIDE % SIDE, x = i % SIDE;
        uint64_t seed = (z * PLANE + y * SIDE + x) * 0x9e3779b97f4a7c15U;
        float grain = (float)((seed ^ seed >> 29) * seed >> 40) * 0x1p-24F;
        cells[i] = 15 + 10 * waves[x + z] * waves[y] + grain;
    }
}

/* Insulated at the sides: a cell there stands in for its missing neighbour. */
static void diffuse_plane(float *next, const float *below, const float *here, const float *above)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int i = y * SIDE + x;
            float around = here[x > 0 ? i - 1 : i] + here[x < SIDE - 1 ? i + 1 : i] +
                           here[y > 0 ? i - SIDE : i] + here[y < SIDE - 1 ? i + SIDE : i];
            next[i] = here[i] + (around + below[i] + above[i] - 6 * here[i]) / 8;
        }
}

/* Collective. The ranks form a ring, so the top of the block touches its bottom. */
static void diffuse(float *cells, size_t planes, int rank, int ranks)
{
    static float below[PLANE], here[PLANE], beyond[PLANE];
    const int up = (rank + 1) % ranks, down = (rank + ranks - 1) % ranks;
    MPI_Sendrecv(cells + (planes - 1) * PLANE, PLANE, MPI_FLOAT, up, 0, below, PLANE, MPI_FLOAT, down, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(cells, PLANE, MPI_FLOAT, down, 0, beyond, PLANE, MPI_FLOAT, up, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (size_t z = 0; z < planes; z++, cells += PLANE) {
        memcpy(here, cells, sizeof here);
        diffuse_plane(cells, below, here, z + 1 < planes ? cells + PLANE : beyond);
        memcpy(below, here, sizeof below);
    }
}

static void simulate(struct array *temperature, int rank, int ranks)
{
    *temperature = (struct array){.type = H5Tcopy(H5T_NATIVE_FLOAT), .dims = 3, .shape = {DEPTH, SIDE, SIDE}};
    array_distribute(temperature);
    if (temperature->count[0] == 0) {
        fputs("There are more ranks than chunks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    set_initial_state(temperature->values, temperature->start[0], temperature->count[0]);
    for (int step = 0; step < STEPS; step++)
        diffuse(temperature->values, temperature->count[0], rank, ranks);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4) {
        fputs("Usage: simulation OUTPUT [FILE DATASET]\n", stderr);
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct array array;
    if (argc == 4)
        array_read(&array, argv[2], argv[3]);
    else
        simulate(&array, rank, ranks);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    array_write(&array, argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    unsigned long long bytes = H5Tget_size(array.type);
    for (int d = 0; d < array.dims; d++)
        bytes *= array.shape[d];
    if (rank == 0)
        printf("Saved %llu bytes in %.6f s\n", bytes, seconds);

    H5Tclose(array.type);
    free(array.values);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
