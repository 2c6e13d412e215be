/* An MPI-IO profiler of the usual kind: it counts, calls PMPI_, and prints its counts at exit. */
#include <mpi.h>
#include <stdio.h>

static long long opens, closes, bytes;

static void count_bytes(int count, MPI_Datatype type)
{
    int type_bytes;
    PMPI_Type_size(type, &type_bytes);
    bytes += (long long)count * type_bytes;
}

int MPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    int result = PMPI_File_open(comm, filename, amode, info, fh);
    opens += result == MPI_SUCCESS;
    return result;
}

int MPI_File_close(MPI_File *fh)
{
    closes++;
    return PMPI_File_close(fh);
}

int MPI_File_write_at(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status)
{
    count_bytes(count, datatype);
    return PMPI_File_write_at(fh, offset, buf, count, datatype, status);
}

int MPI_File_write_at_all(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                          MPI_Status *status)
{
    count_bytes(count, datatype);
    return PMPI_File_write_at_all(fh, offset, buf, count, datatype, status);
}

__attribute__((destructor)) static void print_counts(void)
{
    if (opens)
        printf("%lld %lld %lld\n", opens, closes, bytes);
}
