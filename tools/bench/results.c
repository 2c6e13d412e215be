#include "tools/bench/results.h"

#include "support/text.h"
#include "tools/bench/library.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* The name in MPI's banner, whose first line may go on after a comma. */
static void describe_mpi(char *text, size_t capacity)
{
    static char banner[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(banner, &length);
    snprintf(text, capacity, "%.*s", (int)strcspn(banner, ",\n"), banner);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
}

static void describe_settings(char *text, size_t capacity)
{
    size_t used = 0;
    for (char **variable = environ; *variable && used < capacity; variable++) {
        if (strstr(*variable, SETTINGS_PREFIX) != *variable || strstr(*variable, "_DISABLE="))
            continue;
        int name_bytes = (int)strcspn(*variable, "=");
        if ((*variable)[name_bytes] == '=')
            used += (size_t)snprintf(text + used, capacity - used, "%s%.*s=%s", used ? " " : "", name_bytes,
                                     *variable, text_word(*variable + name_bytes + 1).text);
    }
}

void results_describe(struct results *results, const struct options *options)
{
    *results = (struct results){.options = options, .library = library_loaded()};
    results->hdf5_has_codec = writer_hdf5_has_codec(&options->filters);

    unsigned major, minor, release;
    H5get_libversion(&major, &minor, &release);
    snprintf(results->hdf5_version, sizeof results->hdf5_version, "%u.%u.%u", major, minor, release);
    describe_mpi(results->mpi_version, sizeof results->mpi_version);
    describe_settings(results->settings, sizeof results->settings);

    if (options->input_file) {
        const char *slash = strrchr(options->input_file, '/');
        snprintf(results->input, sizeof results->input, "%.120s in %.120s",
                 text_word(options->input_dataset).text,
                 text_word(slash ? slash + 1 : options->input_file).text);
    } else {
        snprintf(results->input, sizeof results->input, "the built-in %s field", field_names[options->field]);
    }
    const size_t used = strlen(results->input);
    if (options->derived != DERIVEDS)
        snprintf(results->input + used, sizeof results->input - used, " (%s)",
                 derived_names[options->derived]);
}

double results_speedup(const struct comparison *comparison, enum writer writer)
{
    const struct measurement *alone = &comparison->by[WRITER_HDF5];
    const struct measurement *other = &comparison->by[writer];
    return alone->taken && other->taken ? other->average_rate / alone->average_rate : NAN;
}
