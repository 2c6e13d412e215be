/*
 * differential team|recover|reference FOLDER FIRST-SEED COUNT [tell] [kill] [alone] [reads] [MODE]
 *
 * Plays the sequences of these seeds (see sequence.h). Run it as `team` under h5sluice, with the route log in
 * FOLDER/route.%r, then as `reference` without, on the same number of ranks. With `alone`, the team runs
 * without h5sluice, and leaves files for a reference only if they are serial. After a team with `kill`,
 * `recover` comes between the two, under h5sluice. MODE is default, defer, compress or serial.
 */
#include "collectives.h"
#include "compare.h"
#include "own_filters.h"
#include "play.h"
#include "plugins.h"
#include "story.h"

#include <inttypes.h>
#include <unistd.h>

struct job {
    const char *folder;
    uint64_t first_seed, count;
    bool tell, real_kill, alone, reads;
    enum mode mode;
    int rank, ranks;
};

/* Gives the number of this rank's writes. */
static unsigned play(const struct job *job, uint64_t seed, MPI_Comm team)
{
    struct sequence sequence = {.seed = seed,
                                .folder = job->folder,
                                .team = team,
                                .real_kill = job->real_kill,
                                .alone = job->alone,
                                .always_routes_reads = job->reads,
                                .mode = job->alone && job->mode != MODE_SERIAL ? MODE_DEFAULT : job->mode};

    /* In serial files, one process makes the calls of all ranks. */
    sequence.ranks = play_ranks(seed, job->mode == MODE_SERIAL ? 3 : job->ranks);
    story_begin(seed, job->tell, team == MPI_COMM_NULL || rank_in(team) == 0);
    unsigned writes = play_seed(&sequence);
    story_end();
    return writes;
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

/*
 * For each size of team in turn, the job splits into as many teams as fit, and they share out its seeds.
 * Ranks are dealt from the last, so that on hosts of falling size a team spans several.
 */
static unsigned long play_in_teams(const struct job *job)
{
    unsigned long writes = 0;

    for (int size = 1; size <= job->ranks; size++) {
        int teams = job->ranks / size, place = job->ranks - 1 - job->rank, turn = 0;
        int mine = place < teams * size ? place % teams : teams;
        MPI_Comm team;

        MPI_Comm_split(MPI_COMM_WORLD, mine, place, &team);
        collectives_watch(team);
        for (uint64_t seed = job->first_seed; seed < job->first_seed + job->count; seed++)
            if (play_ranks(seed, job->mode == MODE_SERIAL ? 1 : job->ranks) == size && turn++ % teams == mine)
                writes += play(job, seed, team);
        MPI_Comm_free(&team);
        rest();
    }
    return writes;
}

/* Any writable opening applies what a killed job has left. */
static void recover(const struct job *job)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%" PRIu64 "a.h5", job->folder, job->first_seed);
    MUST(H5Fclose(MUST(H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT))));
}

int main(int argc, char **argv)
{
    static const char *const modes[] = {[MODE_DEFAULT] = "default",
                                        [MODE_DEFER] = "defer",
                                        [MODE_COMPRESS] = "compress",
                                        [MODE_SERIAL] = "serial"};

    EXPECT(argc >= 5);
    MPI_Init(&argc, &argv);
    struct job job = {argv[2], strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10),
                      .rank = rank_in(MPI_COMM_WORLD), .ranks = size_of(MPI_COMM_WORLD)};
    for (int i = 5; i < argc; i++) {
        job.tell |= strcmp(argv[i], "tell") == 0;
        job.real_kill |= strcmp(argv[i], "kill") == 0;
        job.reads |= strcmp(argv[i], "reads") == 0;
        job.alone |= strcmp(argv[i], "alone") == 0;
        for (enum mode mode = MODE_DEFAULT; mode < MODES; mode++)
            if (strcmp(argv[i], modes[mode]) == 0)
                job.mode = mode;
    }
    own_filters_register();
    plugins_register();

    enum { WRITES, CHUNKS, OWN_CHUNKS, FAILURES, FIGURES };
    unsigned long figures[FIGURES] = {0};
    if (strcmp(argv[1], "team") == 0) {
        figures[WRITES] = play_in_teams(&job);
    } else if (strcmp(argv[1], "recover") == 0) {
        recover(&job);
    } else {
        for (uint64_t i = job.rank; i < job.count; i += job.ranks)
            play(&job, job.first_seed + i, MPI_COMM_NULL);
        rest();
    }
    figures[CHUNKS] = compared_chunks;
    figures[OWN_CHUNKS] = own_serial_chunks;
    figures[FAILURES] = story_failures();
    MPI_Allreduce(MPI_IN_PLACE, figures, FIGURES, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (job.rank == 0)
        printf("writes=%lu chunks=%lu own_serial_chunks=%lu\n", figures[WRITES], figures[CHUNKS],
               figures[OWN_CHUNKS]);
    MPI_Finalize();

    /* Beside a preloaded sanitizer, a library that Debian's HDF5 loads hangs in freelocale() at exit. */
    fflush(stdout);
    _Exit(figures[FAILURES] > 0);
}
