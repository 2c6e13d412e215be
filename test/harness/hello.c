/* Prints the version of the HDF5 that it runs on and its number of ranks, after using both on a file. */
#include "common.h"

int main(int argc, char **argv)
{
    unsigned major, minor, release;

    MPI_Init(&argc, &argv);
    MUST(H5Fclose(create_file(argv[1], MPI_COMM_WORLD)));
    MUST(H5get_libversion(&major, &minor, &release));
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("%u.%u.%u on %d\n", major, minor, release, size_of(MPI_COMM_WORLD));
    MPI_Finalize();
    return 0;
}
