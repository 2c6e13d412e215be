/* The results as JSON. docs/internals/benchmark.md describes the keys. */
#include "support/text.h"
#include "tools/bench/job.h"
#include "tools/bench/results.h"

#include <math.h>

/* Each member but an object's first is written with the comma that comes before it. */
static void put_string(FILE *out, const char *key, const char *text)
{
    fprintf(out, ", \"%s\": %s", key, text ? "" : "null");
    if (text)
        text_print_json(out, text);
}

static void put_number(FILE *out, const char *key, double value)
{
    if (isfinite(value))
        fprintf(out, ", \"%s\": %.15g", key, value);
    else
        fprintf(out, ", \"%s\": null", key);
}

static void put_truth(FILE *out, const char *key, bool value)
{
    fprintf(out, ", \"%s\": %s", key, value ? "true" : "false");
}

static void put_shape(FILE *out, const char *key, const struct shape *shape)
{
    fprintf(out, ", \"%s\": [", key);
    for (int d = 0; d < shape->dims; d++)
        fprintf(out, "%s%llu", d ? ", " : "", (unsigned long long)shape->length[d]);
    fputc(']', out);
}

static void put_measurement(FILE *out, const struct comparison *comparison, enum writer writer,
                            unsigned iterations)
{
    const struct measurement *figures = &comparison->by[writer];
    fprintf(out, ",\n    \"%s\": ", writer_names[writer]);
    if (!figures->taken) {
        fputs("null", out);
        return;
    }
    fputs("{\"seconds\": [", out);
    const double *seconds = figures->rank_seconds;
    for (unsigned iteration = 0; iteration < iterations; iteration++) {
        fputs(iteration ? ", [" : "[", out);
        for (int rank = 0; rank < job_ranks; rank++)
            fprintf(out, "%s%.9f", rank ? ", " : "", *seconds++);
        fputc(']', out);
    }
    fputc(']', out);
    put_number(out, "average_mb_per_s", figures->average_rate / MB);
    put_number(out, "min_mb_per_s", figures->min_rate / MB);
    put_number(out, "max_mb_per_s", figures->max_rate / MB);
    put_number(out, "speedup", results_speedup(comparison, writer));
    put_number(out, "file_bytes", figures->file_bytes);
    put_number(out, "peak_memory_bytes", figures->peak_bytes);
    put_number(out, "memory_growth_bytes", figures->growth_bytes);
    put_number(out, "read_seconds", figures->read_seconds);
    put_truth(out, "correct", figures->correct);
    fputc('}', out);
}

static void put_comparisons(FILE *out, const struct results *results)
{
    const struct options *options = results->options;
    put_string(out, "input_file", options->input_file);
    put_string(out, "input_dataset", options->input_dataset);
    put_string(out, "field", options->input_file ? NULL : field_names[options->field]);
    put_string(out, "derived", options->derived == DERIVEDS ? NULL : derived_names[options->derived]);
    put_string(out, "netcdf", options->netcdf);
    put_string(out, "filters", options->filters_text);
    put_truth(out, "hdf5_has_codec", results->hdf5_has_codec);
    put_number(out, "iterations", options->iterations);
    put_truth(out, "warm_up", options->warm_up);
    put_truth(out, "sync", options->sync);

    fputs(",\n \"patterns\": [", out);
    for (size_t i = 0; i < results->comparison_count; i++) {
        const struct comparison *comparison = &results->comparisons[i];
        fprintf(out, "%s\n  {\"pattern\": \"%s\"", i ? "," : "", comparison->pattern->name);
        put_shape(out, "shape", &comparison->grid.shape);
        put_shape(out, "chunk", &comparison->grid.chunk);
        put_number(out, "variables", comparison->grid.variables);
        put_number(out, "raw_bytes", (double)grid_bytes(&comparison->grid));
        put_number(out, "writes", (double)comparison->writes);
        put_truth(out, "deferred", comparison->deferred);
        for (enum writer writer = 0; writer < WRITERS; writer++)
            put_measurement(out, comparison, writer, options->iterations);
        fputc('}', out);
    }
}

static void put_calls(FILE *out, const struct results *results)
{
    fputs(",\n \"forwarded_calls\": [", out);
    for (size_t i = 0; i < CALLS; i++) {
        const struct call_cost *cost = &results->calls[i];
        fprintf(out, "%s\n  {\"call\": \"%s\"", i ? "," : "", cost->name);
        put_number(out, "direct_ns", round(cost->direct_seconds * 1e9));
        put_number(out, "wrapped_ns", round(cost->wrapped_seconds * 1e9));
        fputc('}', out);
    }
}

void json_write(const struct results *results, FILE *out)
{
    fputs("{\"version\": \"" PACKAGE_VERSION "\"", out);
    put_string(out, "hdf5_version", results->hdf5_version);
    put_string(out, "mpi_version", results->mpi_version);
    put_number(out, "ranks", job_ranks);
    put_string(out, "library", results->library);
    put_string(out, "settings", results->settings);
    if (results->options->forwarded_calls)
        put_calls(out, results);
    else
        put_comparisons(out, results);
    fputs("]}\n", out);
}
