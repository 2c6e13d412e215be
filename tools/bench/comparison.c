#include "tools/bench/comparison.h"

#include "support/settings/values.h"
#include "tools/bench/job.h"
#include "tools/bench/scratch.h"
#include "tools/bench/trial.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Collective. */
static void record_times(struct measurement *figures, const struct workload *workload, unsigned iteration,
                         const struct trial *trial)
{
    double *row = job_rank == 0 ? figures->rank_seconds + (size_t)(iteration - 1) * (size_t)job_ranks : NULL;
    MPI_Gather(&trial->write_seconds, 1, MPI_DOUBLE, row, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);

    double rate = (double)grid_bytes(&workload->grid) / job_largest(trial->write_seconds);
    figures->max_rate = fmax(figures->max_rate, rate);
    figures->min_rate = fmin(figures->min_rate, rate);
    figures->average_rate += rate / workload->options->iterations;
    figures->read_seconds = fmin(figures->read_seconds, job_largest(trial->read_seconds));
}

/*
 * Collective. Iteration 0 is the warm-up: the first large write of a job is slow whoever makes it, which
 * would count against the first writer. Its memory and its values do count.
 */
static void take_turn(struct measurement *figures, const struct workload *workload, enum writer writer,
                      unsigned iteration)
{
    if (iteration == 0)
        job_announce("%s: %s, warm-up", workload->pattern->name, writer_labels[writer]);
    else
        job_announce("%s: %s, iteration %u of %u", workload->pattern->name, writer_labels[writer], iteration,
                     workload->options->iterations);
    const struct trial trial = trial_run(workload, writer);

    if (iteration > 0)
        record_times(figures, workload, iteration, &trial);
    figures->peak_bytes = fmax(figures->peak_bytes, job_largest(trial.peak_bytes));
    figures->growth_bytes = fmax(figures->growth_bytes, job_largest(trial.growth_bytes));
    if (job_largest(!trial.correct) > 0)
        figures->correct = false;
    struct stat status;
    figures->file_bytes = stat(scratch_path(SCRATCH_DATA), &status) == 0 ? (double)status.st_size : NAN;
}

/* Collective. */
static void begin(struct measurement *figures, const struct workload *workload, enum writer writer)
{
    job_announce("%s: %s, rehearsal", workload->pattern->name, writer_labels[writer]);
    trial_rehearse(workload, writer);
    *figures = (struct measurement){
        .taken = true,
        .correct = true,
        .min_rate = INFINITY,
        .peak_bytes = NAN,
        .growth_bytes = NAN,
        .read_seconds = INFINITY,
    };
    if (job_rank == 0)
        figures->rank_seconds =
            job_allocate(workload->options->iterations, (size_t)job_ranks * sizeof(double));
}

/* Collective. */
static void settle_deferral(struct comparison *comparison)
{
    writer_select(WRITER_H5SLUICE, comparison->pattern->defers);
    const char *setting = getenv("H5SLUICE_DEFER");
    if (setting)
        values_switch(setting, &comparison->deferred);
    job_require(comparison->deferred || !comparison->pattern->independent || comparison->pattern->reads ||
                    job_rank > 0 || job_ranks == 1,
                EXIT_USAGE, "independent writes need H5SLUICE_DEFER=1; unset it, and it is set for you");
}

bool comparison_measure(struct comparison *comparison, const struct results *results)
{
    const struct options *options = results->options;
    struct workload workload = {.options = options, .pattern = comparison->pattern, .grid = comparison->grid};
    if (options->writers[WRITER_H5SLUICE])
        settle_deferral(comparison);
    job_announce("%s: preparing", workload.pattern->name);
    workload.pattern->prepare(&workload.writes, &workload.grid);
    comparison->writes = workload.writes.count;

    for (enum writer writer = 0; writer < WRITERS; writer++)
        if (options->writers[writer] && (writer != WRITER_HDF5 || results->hdf5_has_codec))
            begin(&comparison->by[writer], &workload, writer);

    /* Taking turns spreads the machine's changes of load over all the writers. */
    bool correct = true;
    for (unsigned iteration = options->warm_up ? 0 : 1; iteration <= options->iterations; iteration++)
        for (enum writer writer = 0; writer < WRITERS; writer++)
            if (comparison->by[writer].taken) {
                take_turn(&comparison->by[writer], &workload, writer, iteration);
                correct = correct && comparison->by[writer].correct;
            }

    job_announce("%s", "");
    writes_free(&workload.writes);
    return correct;
}

void comparison_free(struct comparison *comparison)
{
    for (enum writer writer = 0; writer < WRITERS; writer++)
        free(comparison->by[writer].rank_seconds);
}
