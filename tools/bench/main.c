/* h5sluice-bench: times the same write with HDF5 alone, with its rivals, with h5sluice, and without
 * compression. */
#include "support/text.h"
#include "tools/bench/comparison.h"
#include "tools/bench/job.h"
#include "tools/bench/library.h"
#include "tools/bench/program.h"
#include "tools/bench/scratch.h"
#include "tools/bench/sizing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Collective. Only rank 0 gets a stream. It is opened early, so that a bad path wastes no measurement. */
static FILE *open_output(const char *path)
{
    if (!path)
        return NULL;
    FILE *out = NULL;
    if (job_rank == 0)
        out = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    job_require(job_rank > 0 || out, EXIT_USAGE, "cannot write %s: %s", text_word(path).text,
                strerror(errno));
    return out;
}

/* Collective. */
static void finish_output(FILE *out, const char *path, void (*write)(const struct results *, FILE *),
                          const struct results *results)
{
    bool written = true;
    if (out) {
        write(results, out);
        written = !ferror(out) && (out == stdout ? fflush(out) : fclose(out)) == 0;
    }
    job_require(written, EXIT_FAILURE, "cannot write %s: %s", out ? text_word(path).text : "",
                strerror(errno));
}

/* Collective. Reads the input and sizes every pattern, so that mistakes are found before any is timed. */
static void plan(struct results *results, struct source *source)
{
    const struct options *options = results->options;
    results->hdf5_has_codec = job_largest(!results->hdf5_has_codec) == 0;
    job_require(results->hdf5_has_codec || options->writers[WRITER_H5SLUICE] ||
                    !options->writers[WRITER_HDF5],
                EXIT_USAGE, "HDF5 alone lacks this codec; set HDF5_PLUGIN_PATH to the directory of a plugin");

    job_require(!options->serial || (job_ranks == 1 && !options->netcdf), EXIT_USAGE,
                "--serial needs one rank, and does not go with --netcdf");
    if (options->input_file)
        source_read(source, options->input_file, options->input_dataset);
    else
        source_generate(source, options->field);
    if (options->derived != DERIVEDS)
        derive(source, options->derived);
    for (size_t i = 0; i < PATTERNS && !options->forwarded_calls; i++)
        if (options->patterns[i])
            results->comparisons[results->comparison_count++] =
                (struct comparison){&patterns[i], .grid = sizing_choose(options, &patterns[i], source)};
    for (size_t i = 0; i < results->comparison_count && options->netcdf; i++)
        program_load_netcdf(&(struct workload){options, results->comparisons[i].pattern,
                                               .grid = results->comparisons[i].grid});
}

/* Collective. Gives whether every file held the right values. */
static bool measure(struct results *results, bool print)
{
    bool correct = true;
    if (print)
        table_print_heading(results);
    for (size_t i = 0; i < results->comparison_count; i++) {
        fflush(stdout);
        correct = comparison_measure(&results->comparisons[i], results) && correct;
        if (print)
            table_print_comparison(results, &results->comparisons[i]);
    }
    if (results->options->forwarded_calls) {
        calls_measure(results->calls);
        if (print)
            table_print_calls(results);
    }
    return correct;
}

int main(int argc, char **argv)
{
    struct options options;
    options_parse(&options, argc, argv);
    if (options.writers[WRITER_H5SLUICE])
        library_ensure(options.library, argv);
    job_start();

    struct results results;
    struct source source;
    results_describe(&results, &options);
    plan(&results, &source);
    scratch_create(options.directory);
    FILE *json = open_output(options.json_path);
    FILE *svg = open_output(options.svg_path);

    bool correct = measure(&results, job_rank == 0 && json != stdout && svg != stdout);

    finish_output(json, options.json_path, json_write, &results);
    finish_output(svg, options.svg_path, chart_write, &results);
    for (size_t i = 0; i < results.comparison_count; i++)
        comparison_free(&results.comparisons[i]);
    source_free(&source);
    job_require(fflush(stdout) == 0 && !ferror(stdout), EXIT_FAILURE, "cannot write the table");
    job_require(correct, EXIT_FAILURE, "a file did not hold the values that were written");
    job_finish(EXIT_SUCCESS);
}
