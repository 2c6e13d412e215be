/* Reaches its library in each way that compiled code can. It imports nothing that h5sluice does not wrap. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int H5Fclose(long long id);
int H5Dclose(long long id);
int MPI_File_sync(long long handle);
__attribute__((weak)) int H5Fclose_async(const char *, const char *, unsigned, long long, long long);
__attribute__((weak)) int PMPI_File_close(void *);

static int (*volatile closer)(long long) = H5Dclose;
static int at_start;

int plain(void)
{
    volatile int result = H5Fclose(7);
    return result;
}

/* The compiler makes this a jump, so that the return address lies in another object. */
int tail(void)
{
    return H5Fclose(7);
}

int pointer(void)
{
    return closer(7);
}

int mpi(void)
{
    return MPI_File_sync(7);
}

int weak(void)
{
    return PMPI_File_close ? -1 : H5Fclose_async ? H5Fclose_async(NULL, NULL, 5, 7, 9) : 0;
}

int by_name(void)
{
    volatile int result = ((int (*)(long long))dlsym(RTLD_DEFAULT, "H5Fclose"))(7);
    return result;
}

int started(void)
{
    return at_start;
}

__attribute__((constructor)) static void start(void)
{
    if (getenv("CALL_AT_START"))
        at_start = H5Fclose(7) + 10 * weak();
}

__attribute__((destructor)) static void end(void)
{
    if (getenv("CALL_AT_END"))
        printf("%d\n", H5Fclose(7));
}
