/*
 * differential team|reference FOLDER FIRST-SEED COUNT [tell] [kill]
 *
 * Plays the sequences of these seeds (see sequence.h). Run it as `team` under h5sluice, with the route log in
 * FOLDER/route.%r, then as `reference` without, on the same number of ranks.
 */
#include "compare.h"
#include "own_filters.h"
#include "plugins.h"
#include "story.h"

#include <unistd.h>

struct job {
    const char *folder;
    uint64_t first_seed, count;
    bool tell, real_kill;
    int rank, ranks;
};

/* Counts the writes that h5sluice has logged as routed since the last call. It may forward only serial ones.
 */
static unsigned count_routed(const struct job *job)
{
    static FILE *log;
    char line[PATH_MAX];
    unsigned routed = 0;

    if (!log) {
        snprintf(line, sizeof line, "%s/route.%d", job->folder, job->rank);
        if (!(log = fopen(line, "r")))
            return 0;
    }
    clearerr(log);
    while (fgets(line, sizeof line, log)) {
        routed += strstr(line, " action=routed") != NULL;
        if (strstr(line, " action=forwarded") && !strstr(line, " reason=not-mpio"))
            story_fail("%s", line);
    }
    return routed;
}

/* Gives the number of this rank's writes. */
static unsigned play(const struct job *job, uint64_t seed, MPI_Comm team)
{
    struct sequence sequence = {
        .seed = seed, .folder = job->folder, .team = team, .real_kill = job->real_kill};

    sequence.ranks = sequence_ranks(seed, job->ranks);
    story_begin(seed, job->tell && (team == MPI_COMM_NULL || rank_in(team) == 0));
    sequence_play(&sequence);
    if (team != MPI_COMM_NULL && count_routed(job) < sequence.writes)
        story_fail("not all of %u writes were routed", sequence.writes);
    story_end();
    return sequence.writes;
}

/* A barrier that leaves the cores to the ranks that are still at work. */
static void rest(void)
{
    MPI_Request request;
    int done = false;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        usleep(2000);
}

/* For each size of team in turn, the job splits into as many teams as fit, and they share out its seeds. */
static unsigned long play_in_teams(const struct job *job)
{
    unsigned long writes = 0;

    for (int size = 1; size <= job->ranks; size++) {
        int teams = job->ranks / size, mine = job->rank / size, turn = 0;
        MPI_Comm team;

        MPI_Comm_split(MPI_COMM_WORLD, mine, -job->rank, &team);
        for (uint64_t seed = job->first_seed; seed < job->first_seed + job->count; seed++)
            if (sequence_ranks(seed, job->ranks) == size && turn++ % teams == mine)
                writes += play(job, seed, team);
        MPI_Comm_free(&team);
        rest();
    }
    return writes;
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 5);
    MPI_Init(&argc, &argv);
    struct job job = {argv[2], strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10),
                      .rank = rank_in(MPI_COMM_WORLD), .ranks = size_of(MPI_COMM_WORLD)};
    for (int i = 5; i < argc; i++) {
        job.tell |= strcmp(argv[i], "tell") == 0;
        job.real_kill |= strcmp(argv[i], "kill") == 0;
    }
    own_filters_register();
    plugins_register();

    enum { WRITES, CHUNKS, FAILURES, FIGURES };
    unsigned long figures[FIGURES] = {0};
    if (strcmp(argv[1], "team") == 0) {
        figures[WRITES] = play_in_teams(&job);
    } else {
        for (uint64_t i = job.rank; i < job.count; i += job.ranks)
            play(&job, job.first_seed + i, MPI_COMM_NULL);
        rest();
    }
    figures[CHUNKS] = compared_chunks;
    figures[FAILURES] = story_failures();
    MPI_Allreduce(MPI_IN_PLACE, figures, FIGURES, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (job.rank == 0)
        printf("%lu writes routed, %lu stored chunks compared\n", figures[WRITES], figures[CHUNKS]);
    MPI_Finalize();

    /* Beside a preloaded sanitizer, a library that Debian's HDF5 loads hangs in freelocale() at exit. */
    fflush(stdout);
    _Exit(figures[FAILURES] > 0);
}
