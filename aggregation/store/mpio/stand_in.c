#include "aggregation/store/mpio/stand_in.h"

#include "support/numbers.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* It is never touched, but by the mark, so even a large one costs only addresses. */
#define GRANULE_BYTES (64 * KIB)
enum { MARK = 0x5a, MARKED_BYTES = 256 };

/* The wrappers are called with no context, so this has to be the process's. The lock of the HDF5 guards it.
 */
static char smallest[GRANULE_BYTES];
static char *_Atomic memory = smallest;
static size_t capacity = sizeof smallest;
static struct {
    unsigned calls;
    uint64_t offset;
    uint64_t bytes;
} intercepted;

bool stand_in_is(const void *buffer)
{
    return buffer == memory;
}

int stand_in_intercept(MPI_Offset offset, int count, MPI_Datatype type, MPI_Status *status)
{
    MPI_Count type_bytes = 0;
    const int code = mpi.Type_size_x(type, &type_bytes);

    intercepted.calls++;
    intercepted.offset = (uint64_t)offset;
    intercepted.bytes = (uint64_t)count * (uint64_t)type_bytes;

    /* HDF5 checks this count, and would fill the rest of the stand-in after a short read. */
    return code != MPI_SUCCESS || status == MPI_STATUS_IGNORE
               ? code
               : mpi.Status_set_elements_x(status, mpi.byte, (MPI_Count)intercepted.bytes);
}

bool stand_in_is_intercepted(MPI_File handle)
{
    MPI_Status status;

    intercepted.calls = 0;
    return mpi.File_read_at(handle, 0, memory, 0, mpi.byte, &status) == MPI_SUCCESS &&
           mpi.File_write_at(handle, 0, memory, 0, mpi.byte, &status) == MPI_SUCCESS &&
           intercepted.calls == 2;
}

/* The wrappers must stop recognising the old memory before another thread can be given its address. */
static void replace(char *fresh, size_t bytes)
{
    char *old = atomic_exchange(&memory, fresh);

    if (old != smallest)
        munmap(old, capacity);
    capacity = bytes;
}

bool stand_in_reserve(size_t bytes, struct failure *failure)
{
    if (bytes <= capacity)
        return true;
    bytes = round_up(bytes, GRANULE_BYTES);
    char *fresh =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED)
        return OUT_OF_MEMORY(failure, "a stand-in of %zu bytes", bytes);
    replace(fresh, bytes);
    return true;
}

void stand_in_release(void)
{
    replace(smallest, sizeof smallest);
}

size_t stand_in_bytes(void)
{
    return capacity;
}

void stand_in_mark(void)
{
    memset(memory, MARK, MARKED_BYTES);
}

bool stand_in_is_untouched(void)
{
    const char *const bytes = memory;
    return bytes[0] == MARK && memcmp(bytes, bytes + 1, MARKED_BYTES - 1) == 0;
}

/* The versions that the tests cover leave the buffer to MPI-IO. Any other gets room for the whole chunk. */
static bool make_room_to_read(hid_t dataset, const uint64_t *corner, struct failure *failure)
{
    uint64_t bytes = 0;

    return h5.is_tested || h5.Dget_chunk_storage_size(dataset, corner, &bytes) < 0 ||
           stand_in_reserve(bytes, failure);
}

bool stand_in_read(hid_t dataset, const uint64_t *corner, struct extent *extent, struct failure *failure)
{
    uint32_t mask = 0;

    *extent = (struct extent){0};
    if (!make_room_to_read(dataset, corner, failure))
        return false;
    intercepted.calls = 0;
    const herr_t status = real_hdf5_read_chunk(dataset, corner, &mask, memory, UINT32_MAX);

    /* An unallocated chunk fails in the function that looks for it; a damaged index fails further down. */
    if (status < 0)
        return real_hdf5_failed_in("chunk_direct_read") ||
               real_hdf5_check(status, "looking up a chunk", failure);
    if (intercepted.calls != 1 || intercepted.bytes > UINT32_MAX)
        return FAILURE(failure, "HDF5 did not tell where a chunk is");
    *extent = (struct extent){intercepted.offset, (uint32_t)intercepted.bytes, mask};
    return true;
}

bool stand_in_write(hid_t dataset, const uint64_t *corner, struct extent *extent, struct failure *failure)
{
    intercepted.calls = 0;
    const herr_t status = h5.Dwrite_chunk(dataset, H5P_DEFAULT, extent->mask, corner, extent->bytes, memory);

    extent->offset = intercepted.offset;
    return real_hdf5_check(status, "entering a chunk in the index", failure) &&
           ((intercepted.calls == 1 && intercepted.bytes == extent->bytes) ||
            FAILURE(failure, "HDF5 did not tell where it put a chunk"));
}
