/* late_opening create|read|late-at-first|late-again FILE: opens a file, with rank 1 perhaps 33 s late. */
#include "common.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));
    MUST(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));

    if (strcmp(argv[1], "late-again") == 0)
        MUST(H5Fclose(MUST(H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access))));
    if (strstr(argv[1], "late") && rank_in(MPI_COMM_WORLD) == 1)
        sleep(33);
    hid_t file = strcmp(argv[1], "read") == 0 ? MUST(H5Fopen(argv[2], H5F_ACC_RDONLY, access))
                                              : MUST(H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access));
    MUST(H5Fclose(file));
    MUST(H5Pclose(access));
    MPI_Finalize();
    return 0;
}
