/* The results as text on stdout. */
#include "support/numbers.h"
#include "support/text.h"
#include "tools/bench/job.h"
#include "tools/bench/results.h"

#include <math.h>

void table_print_heading(const struct results *results)
{
    const struct options *options = results->options;
    printf("HDF5 %s, %s, %d rank%s\n", results->hdf5_version, results->mpi_version, job_ranks,
           job_ranks == 1 ? "" : "s");
    if (results->library)
        printf("Library:  %s\nSettings: %s\n", text_word(results->library).text,
               *results->settings ? results->settings : "the defaults");
    if (options->forwarded_calls)
        return;

    printf("Values:   %s, stored with %s%s\n", results->input, text_word(options->filters_text).text,
           options->netcdf ? " through netCDF" : "");
    printf("Method:   %u iteration%s, from create to close on the slowest rank, %s\n", options->iterations,
           options->iterations == 1 ? "" : "s", options->sync ? "synced to disk" : "not synced to disk");
    if (!results->hdf5_has_codec)
        puts("\nHDF5 alone lacks this codec: it is left out, and h5sluice's decoder reads the files back.\n"
             "To compare them, set HDF5_PLUGIN_PATH to the directory of a plugin.");
}

/* A dash stands for a figure that could not be had. */
static void print_cell(int width, int decimals, double value, const char *unit)
{
    char cell[64] = "-";
    if (isfinite(value))
        snprintf(cell, sizeof cell, "%.*f%s", decimals, value, unit);
    printf(" %*s", width, cell);
}

static void print_row(const struct comparison *comparison, enum writer writer)
{
    const struct measurement *figures = &comparison->by[writer];
    const struct measurement *alone = &comparison->by[WRITER_HDF5];
    const int rate_decimals = figures->min_rate < 10 * MB;

    printf("  %-18s", writer_labels[writer]);
    print_cell(7, rate_decimals, figures->average_rate / MB, "");
    print_cell(6, rate_decimals, figures->min_rate / MB, "");
    print_cell(6, rate_decimals, figures->max_rate / MB, "");
    print_cell(9, 2, results_speedup(comparison, writer), "x");
    print_cell(9, 2, figures->file_bytes / MB, "");
    print_cell(7, 3, alone->taken ? figures->file_bytes / alone->file_bytes : NAN, "");
    print_cell(7, 0, figures->peak_bytes / MIB, "");
    print_cell(7, 0, figures->growth_bytes / MIB, "");
    print_cell(8, 3, figures->read_seconds, "");
    printf("  %s\n", figures->correct ? "ok" : "WRONG");
}

static void print_times(const struct measurement *figures, enum writer writer, unsigned iterations)
{
    printf("  %s, seconds for each rank:\n", writer_labels[writer]);
    const double *seconds = figures->rank_seconds;
    for (unsigned iteration = 1; iteration <= iterations; iteration++) {
        printf("    iteration %-4u", iteration);
        for (int rank = 0; rank < job_ranks; rank++)
            printf(" %9.6f", *seconds++);
        putchar('\n');
    }
}

void table_print_comparison(const struct results *results, const struct comparison *comparison)
{
    const struct pattern *pattern = comparison->pattern;
    printf("\n%s: %s%s%s%s\n", pattern->name, pattern->meaning,
           comparison->deferred ? ", with H5SLUICE_DEFER=1" : "",
           pattern->independent && !pattern->reads ? " (collective for HDF5 alone)" : "",
           pattern->work_seconds > 0 ? ", which is not counted" : "");
    printf("  %.1f MB as ", (double)grid_bytes(&comparison->grid) / MB);
    if (comparison->grid.variables > 1)
        printf("%u variables of ", comparison->grid.variables);
    printf("%s in chunks of %s, %zu write%s a rank\n", shape_text(&comparison->grid.shape).text,
           shape_text(&comparison->grid.chunk).text, comparison->writes, comparison->writes == 1 ? "" : "s");
    puts("                        write, MB/s                  file size       memory, MiB     read back\n"
         "                     average    min    max  speed-up        MB   ratio    peak  growth  seconds  "
         "values");

    for (enum writer writer = 0; writer < WRITERS; writer++)
        if (comparison->by[writer].taken)
            print_row(comparison, writer);
    for (enum writer writer = 0; writer < WRITERS && results->options->debug; writer++)
        if (comparison->by[writer].taken)
            print_times(&comparison->by[writer], writer, results->options->iterations);
}

void table_print_calls(const struct results *results)
{
    printf("\n%-44s %10s %10s %10s\n", "Forwarded call, nanoseconds", "direct", "wrapped", "added");
    for (size_t i = 0; i < CALLS; i++) {
        const struct call_cost *cost = &results->calls[i];
        printf("%-44s %10.0f %10.0f %10.0f\n", cost->name, cost->direct_seconds * 1e9,
               cost->wrapped_seconds * 1e9, (cost->wrapped_seconds - cost->direct_seconds) * 1e9);
    }
}
