#include "faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its allocator */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

static uintptr_t code_start, code_end;
static enum fault armed;
static atomic_long calls_left;

static int find_code(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    for (int i = 0; strstr(library->dlpi_name, "libh5sluice") && i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type == PT_LOAD && library->dlpi_phdr[i].p_flags & PF_X) {
            code_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            code_end = code_start + library->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

void faults_arm(enum fault fault, unsigned spared)
{
    dl_iterate_phdr(find_code, NULL);
    calls_left = spared;
    armed = fault;
}

bool faults_disarm(void)
{
    bool struck = armed != FAULT_NONE && calls_left < 0;

    armed = FAULT_NONE;
    return struck;
}

static bool from_h5sluice(const void *caller)
{
    return (uintptr_t)caller >= code_start && (uintptr_t)caller < code_end;
}

static bool strikes(enum fault fault, bool eligible)
{
    if (armed != fault || !eligible || calls_left-- != 0)
        return false;
    errno = fault == FAULT_ALLOCATION ? ENOMEM : fault == FAULT_CHUNK_READ ? EIO : ENOSPC;
    return true;
}

void *malloc(size_t size)
{
    return strikes(FAULT_ALLOCATION, from_h5sluice(CALLER)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return strikes(FAULT_ALLOCATION, from_h5sluice(CALLER)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return strikes(FAULT_ALLOCATION, from_h5sluice(CALLER)) ? NULL : __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return strikes(FAULT_ALLOCATION, from_h5sluice(CALLER)) ? NULL : __libc_memalign(alignment, size);
}

/* Nothing is reserved ahead, or before the fault is armed, so that each round has to ask for its own. */
int fallocate(int fd, int mode, off_t offset, off_t len)
{
    if (armed == FAULT_RESERVE_FROM_NOW) {
        errno = ENOSPC;
        return calls_left-- > 0 ? (int)syscall(SYS_fallocate, fd, mode, offset, len) : -1;
    }
    errno = armed == FAULT_RESERVE ? ENOSPC : EINTR;
    if (armed != FAULT_RESERVE || len > 80 << 10)
        return -1;
    return strikes(FAULT_RESERVE, from_h5sluice(CALLER)) ? -1
                                                         : (int)syscall(SYS_fallocate, fd, mode, offset, len);
}

/* HDF5 does not survive a failed transfer of its metadata, none of which begins as a zlib stream does. */
static bool is_chunk(const void *bytes, ssize_t count)
{
    return count > 0 && *(const unsigned char *)bytes == 0x78;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    if (strikes(FAULT_JOURNAL_WRITE, from_h5sluice(CALLER)) ||
        strikes(FAULT_CHUNK_WRITE, is_chunk(buf, (ssize_t)n)))
        return -1;
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    const ssize_t count = syscall(SYS_pread64, fd, buf, nbytes, offset);

    if (!strikes(FAULT_CHUNK_READ, is_chunk(buf, count)))
        return count;
    memset(buf, 0, nbytes);
    return -1;
}

extern __typeof__(pwrite) pwrite64 __attribute__((alias("pwrite")));
extern __typeof__(pread) pread64 __attribute__((alias("pread")));

ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
    return strikes(FAULT_JOURNAL_WRITE, from_h5sluice(CALLER))
               ? -1
               : syscall(SYS_pwritev, fd, iovec, count, offset, 0);
}

/* The real call is still made, with nothing to write, since it may be collective. */
static int spoil_write(const void *bytes, int *count, MPI_Datatype datatype)
{
    const bool eligible = *count > 0 && (datatype != MPI_BYTE || is_chunk(bytes, *count));

    if (strikes(FAULT_WRITE_SHORT, eligible))
        *count = 0;
    if (!strikes(FAULT_WRITE_ERROR, eligible))
        return MPI_SUCCESS;
    *count = 0;
    return MPI_ERR_IO;
}

/* h5sluice exports the PMPI names too, so those would lead back to it. */
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int MPI_File_write_at(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status)
{
    int error = spoil_write(buf, &count, datatype);
    int code = REAL(MPI_File_write_at)(fh, offset, buf, count, datatype, status);

    return error ? error : code;
}

int MPI_File_write_at_all(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                          MPI_Status *status)
{
    int error = spoil_write(buf, &count, datatype);
    int code = REAL(MPI_File_write_at_all)(fh, offset, buf, count, datatype, status);

    return error ? error : code;
}

int MPI_File_read_at(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                     MPI_Status *status)
{
    const int code = REAL(MPI_File_read_at)(fh, offset, buf, count, datatype, status);
    const bool eligible = datatype == MPI_BYTE && is_chunk(buf, count);
    const bool fails = strikes(FAULT_READ_ERROR, eligible);

    if (!fails && !strikes(FAULT_READ_SHORT, eligible))
        return code;
    memset(buf, 0, count);
    REAL(MPI_File_read_at)(fh, offset, buf, 0, datatype, status);
    return fails ? MPI_ERR_IO : code;
}
