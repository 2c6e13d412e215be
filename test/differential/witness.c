#include "witness.h"

#include "collectives.h"
#include "story.h"

#include <inttypes.h>

static const char *report_path(const struct sequence *sequence)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%" PRIu64 ".json", sequence->folder, sequence->seed);
    return path;
}

enum witness witness_call(const struct sequence *sequence, struct dice *dice)
{
    enum witness witness = dice_one_in(dice, 2) ? WITNESS_NONE : WITNESS_REPORT;

    /* A killed job leaves no report. */
    if (dice_one_in(dice, 8) || sequence->real_kill)
        witness = WITNESS_LOG;
    story_tell("route log %d, report %d", witness == WITNESS_LOG, witness == WITNESS_REPORT);
    setenv("H5SLUICE_DEBUG", witness == WITNESS_LOG ? "route,read" : "", true);
    setenv("H5SLUICE_REPORT", witness == WITNESS_REPORT ? report_path(sequence) : "", true);
    return sequence->alone ? WITNESS_NONE : witness;
}

/* Such a read has been routed, and found to gain nothing. */
static bool leaves_read_to_hdf5(const char *line)
{
    return strstr(line, " step=forward reason=nothing-stored") ||
           strstr(line, " step=forward reason=no-codec") || strstr(line, " step=forward reason=hdf5-cache");
}

/* The writes that this rank has logged as routed since the last call, and the reads. */
static unsigned count_in_log(const struct sequence *sequence, unsigned *reads)
{
    static FILE *log;
    char line[PATH_MAX];
    unsigned routed = 0;

    if (!log) {
        snprintf(line, sizeof line, "%s/route.%d", sequence->folder, rank_in(MPI_COMM_WORLD));
        if (!(log = fopen(line, "r")))
            return 0;
    }
    clearerr(log);
    while (fgets(line, sizeof line, log)) {
        routed += strstr(line, " action=routed") != NULL;
        *reads += strstr(line, " step=done") || leaves_read_to_hdf5(line);
    }
    return routed;
}

/* The routed writes of all ranks, over every close of the seed's files. */
static unsigned count_in_report(const struct sequence *sequence)
{
    static const char key[] = "\"routed_writes\":";
    FILE *report = fopen(report_path(sequence), "r");
    char *line = NULL;
    size_t capacity = 0;
    unsigned routed = 0;

    if (!report)
        return 0;
    while (getline(&line, &capacity, report) > 0)
        for (const char *at = line; (at = strstr(at, key)); at++)
            routed += strtoul(at + strlen(key), NULL, 10);
    free(line);
    EXPECT(fclose(report) == 0);
    return routed;
}

void witness_check(enum witness witness, const struct sequence *sequence, struct routed_calls expected)
{
    unsigned writes = 0, reads = 0;

    if (witness == WITNESS_NONE || is_reference(sequence))
        return;
    if (witness == WITNESS_LOG) {
        writes = count_in_log(sequence, &reads);
        /* A read of chunks that are held in memory needs no routing. */
        if (reads > expected.reads ? !expected.may_read_more : reads < expected.reads && sequence->ranks > 1)
            story_fail("%u reads were routed, not %u", reads, expected.reads);
    } else {
        MPI_Allreduce(MPI_IN_PLACE, &expected.writes, 1, MPI_UNSIGNED, MPI_SUM, sequence->team);
        if (sequence->rank != 0)
            return;
        writes = count_in_report(sequence);
    }
    if (writes < expected.writes || (writes > expected.writes && !expected.may_write_more))
        story_fail("%u writes were routed, not %u", writes, expected.writes);
}

void witness_check_collectives(const struct sequence *sequence)
{
    /* It gathers the chunks' new sizes on all ranks. Nothing else in a sequence gathers. */
    if (!sequence->alone && collectives_count("MPI_Allgather") + collectives_count("MPI_Allgatherv") > 0)
        story_fail("HDF5 wrote filtered chunks itself");
}
