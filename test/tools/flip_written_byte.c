/* A preload that damages data: at the second H5Dwrite of a process, it flips a bit in the buffer. */
#include <dlfcn.h>
#include <hdf5.h>
#include <unistd.h>

herr_t H5Dwrite(hid_t dset_id, hid_t mem_type_id, hid_t mem_space_id, hid_t file_space_id, hid_t dxpl_id,
                const void *buf)
{
    static int calls;
    __typeof__(H5Dwrite) *next = dlsym(RTLD_NEXT, "H5Dwrite");
    if (++calls == 2)
        ((unsigned char *)buf)[5] ^= 1;
    return next(dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf);
}

/* Rank 0 lingers until the launcher kills it, as it does when another rank exits with a failure. */
int MPI_Finalize(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = PMPI_Finalize();
    while (rank == 0)
        pause();
    return status;
}
