#include "aggregation/store/mpio/output.h"

#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

/* Bounds on one MPI-IO call: its count is an int, and OMPIO passes its extents to one writev(). */
#define CALL_BYTES GIB
enum { CALL_RANGES = 512 };

static int compare_ranges(const void *a, const void *b)
{
    return compare(((const struct io_range *)a)->in_file, ((const struct io_range *)b)->in_file);
}

/* Gives their bytes. */
static uint64_t merge_extents(struct placing *placing, struct placements own)
{
    struct io_range *last = NULL;
    uint64_t bytes = 0;

    placing->range_count = 0;
    for (size_t i = 0; i < own.count; i++) {
        const struct placement *placement = &own.items[i];
        bytes += placement->fresh.bytes;
        if (last && last->in_file + last->bytes == placement->fresh.offset &&
            last->in_memory + last->bytes == placement->stored_offset) {
            last->bytes += placement->fresh.bytes;
        } else {
            last = &placing->ranges[placing->range_count++];
            *last =
                (struct io_range){placement->fresh.offset, placement->stored_offset, placement->fresh.bytes};
        }
    }
    qsort(placing->ranges, placing->range_count, sizeof *placing->ranges, compare_ranges);
    return bytes;
}

/* The ranges of one call. */
struct call {
    int count;
    size_t bytes;
    int lengths[CALL_RANGES];
    MPI_Aint in_file[CALL_RANGES];
    MPI_Aint in_memory[CALL_RANGES];
};

/* Takes up to `most` ranges from `*next` on. One that does not fit is cut, and its rest stays. */
static void take_call(struct placing *placing, size_t *next, int most, struct call *call)
{
    call->count = 0;
    call->bytes = 0;
    for (; *next < placing->range_count && call->count < most && call->bytes < CALL_BYTES; call->count++) {
        struct io_range *range = &placing->ranges[*next];
        const size_t bytes = smaller(range->bytes, CALL_BYTES - call->bytes);
        call->lengths[call->count] = (int)bytes;
        call->in_file[call->count] = (MPI_Aint)range->in_file;
        call->in_memory[call->count] = (MPI_Aint)range->in_memory;
        call->bytes += bytes;
        *range = (struct io_range){range->in_file + bytes, range->in_memory + bytes, range->bytes - bytes};
        *next += range->bytes == 0;
    }
}

/* Some MPI-IO libraries report a full disk only through a short count. */
static void check_write(int code, const MPI_Status *status, MPI_Datatype type, const struct call *call,
                        struct failure *failure)
{
    MPI_Count written = 0;

    if (!real_mpi_check(code, "writing chunks", failure) || call->bytes == 0)
        return;
    mpi.Get_elements_x(status, type, &written);
    if ((uint64_t)written != call->bytes)
        failure_record_as(
            failure, FAILURE_NO_SPACE,
            "writing chunks: only %lld of %zu bytes were written at offset %lld; the disk may be full",
            (long long)written, call->bytes, (long long)call->in_file[0]);
}

/* Goes on after a failure, because the index already points at every one of these chunks. */
static void write_each(struct placing *placing, const unsigned char *stored, struct failure *failure)
{
    MPI_File handle = *mpio_store_of(placing->dataset->file)->handle;
    struct call call;

    for (size_t next = 0; next < placing->range_count;) {
        MPI_Status status = {0};
        take_call(placing, &next, 1, &call);
        int code = mpi.File_write_at(handle, call.in_file[0], stored + call.in_memory[0], call.lengths[0],
                                     mpi.byte, &status);
        check_write(code, &status, mpi.byte, &call, failure);
    }
}

/* The type of single bytes if the call has nothing to write, or on failure. */
static MPI_Datatype scattered_bytes(const struct call *call, const MPI_Aint *places, struct failure *failure)
{
    static const char action[] = "describing the chunks to MPI-IO";
    MPI_Datatype type = mpi.byte;

    if (call->count == 0 ||
        !real_mpi_check(mpi.Type_create_hindexed(call->count, call->lengths, places, mpi.byte, &type), action,
                        failure))
        return mpi.byte;
    if (real_mpi_check(mpi.Type_commit(&type), action, failure))
        return type;
    mpi.Type_free(&type);
    return mpi.byte;
}

/* Collective. */
static void write_through_view(MPI_File handle, const unsigned char *stored, const struct call *call,
                               struct failure *failure)
{
    MPI_Datatype in_file = scattered_bytes(call, call->in_file, failure);
    MPI_Datatype in_memory = scattered_bytes(call, call->in_memory, failure);
    const bool described = in_file != mpi.byte && in_memory != mpi.byte;
    MPI_Status status = {0};
    const bool viewed =
        real_mpi_check(mpi.File_set_view(handle, 0, mpi.byte, in_file, "native", mpi.info_null),
                       "setting a file view", failure);

    check_write(mpi.File_write_at_all(handle, 0, stored, viewed && described, in_memory, &status), &status,
                in_memory, call, failure);

    /* HDF5 expects the plain view. */
    real_mpi_check(mpi.File_set_view(handle, 0, mpi.byte, mpi.byte, "native", mpi.info_null),
                   "resetting the file view", failure);
    if (in_file != mpi.byte)
        mpi.Type_free(&in_file);
    if (in_memory != mpi.byte)
        mpi.Type_free(&in_memory);
}

/* Collective. When no rank has more than one range, the cost of a file view is spared. */
static void write_linked(struct placing *placing, const unsigned char *stored, struct failure *failure)
{
    enum { MOST_RANGES, MORE_CALLS, NEEDS };
    struct file *file = placing->dataset->file;
    uint64_t needs[NEEDS];
    struct call call;
    size_t next = 0;

    for (size_t i = 0; file->before_overwrite && i < placing->range_count; i++)
        file->before_overwrite(file, placing->ranges[i].in_file, placing->ranges[i].bytes);
    do {
        struct failure none = {0};
        take_call(placing, &next, CALL_RANGES, &call);
        needs[MOST_RANGES] = (uint64_t)call.count;
        needs[MORE_CALLS] = next < placing->range_count;
        if (!team_agree_on_max(&file->team, needs, NEEDS, &none)) {
            failure_pass_on(failure, &none);
            return;
        }
        if (needs[MOST_RANGES] > 1) {
            write_through_view(*mpio_store_of(file)->handle, stored, &call, failure);
        } else {
            MPI_Status status = {0};
            int code = mpi.File_write_at_all(*mpio_store_of(file)->handle, call.count ? call.in_file[0] : 0,
                                             stored + (call.count ? call.in_memory[0] : 0), (int)call.bytes,
                                             mpi.byte, &status);
            check_write(code, &status, mpi.byte, &call, failure);
        }
    } while (needs[MORE_CALLS]);
}

/* Of all ranks in a round. Every rank knows where each chunk goes. */
static uint64_t mean_extent_bytes(const struct placing *placing, size_t round)
{
    uint64_t bytes = 0, extents = 0;

    for (int rank = 0; rank < placing->dataset->file->team.size; rank++) {
        const struct placements part = schedule_part(placing->schedule, rank, round);
        for (size_t i = 0; i < part.count; i++) {
            const struct extent *fresh = &part.items[i].fresh, *before = &part.items[i - (i > 0)].fresh;
            extents += before->offset + before->bytes != fresh->offset;
            bytes += fresh->bytes;
        }
    }
    return bytes / larger(extents, 1);
}

/* Gives the log's word for why. */
static const char *choose_strategy(const struct placing *placing, size_t round)
{
    const struct striping *striping = &mpio_store_of(placing->dataset->file)->striping;
    struct schedule *schedule = placing->schedule;
    const char *why = schedule->strategy_from_list ? "transfer-list" : "threshold";

    if (!schedule->strategy_is_open)
        return why;
    const uint64_t bytes = striping_matters(striping) ? mean_extent_bytes(placing, round) : 0;
    schedule->strategy =
        striping_favours_linking(striping, bytes, &why) ? STRATEGY_LINKED_CHUNK : STRATEGY_MULTI_CHUNK;
    if (striping_matters(striping) && placing->dataset->file->team.rank == 0)
        LOG(LOG_IO,
            "dataset=%s file_system=%s nodes=%" PRIu64 " stripe_bytes=%" PRIu64 " mean_extent_bytes=%" PRIu64,
            placing->dataset->label, striping->file_system, striping->nodes, striping->stripe_bytes, bytes);
    return why;
}

void output_write(struct placing *placing, size_t round, const unsigned char *stored, struct failure *failure)
{
    const struct schedule *schedule = placing->schedule;
    const struct team *team = &placing->dataset->file->team;
    const char *why = choose_strategy(placing, round);
    const bool linked = schedule->strategy == STRATEGY_LINKED_CHUNK;
    const struct placements own = schedule_part(schedule, team->rank, round);
    const uint64_t bytes = merge_extents(placing, own);
    struct failure writing = {0};

    LOG(LOG_IO,
        "dataset=%s round=%zu strategy=%s why=%s chunks=%zu extents=%zu bytes=%" PRIu64
        " chunks_per_rank=%zu",
        placing->dataset->label, round, linked ? "linked-chunk" : "multi-chunk", why, own.count,
        placing->range_count, bytes, schedule->chunk_count / (size_t)team->size);
    (linked ? write_linked : write_each)(placing, stored, &writing);
    if (writing.failed) {
        placing->damaged = true;
        failure_pass_on(failure, &writing);
    }
}
