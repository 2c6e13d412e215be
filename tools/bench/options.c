#include "tools/bench/options.h"

#include "support/settings/values.h"
#include "support/text.h"
#include "tools/bench/job.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_COUNT = 10000 };

static const char help_head[] =
    "Usage: mpirun -np N " PROGRAM " [OPTION]... [FILE DATASET]\n"
    "Times the same write with HDF5 alone, with quicker encoders under HDF5, with h5sluice,\n"
    "and without compression, and checks the files. The values come from DATASET in the HDF5\n"
    "or netCDF-4 FILE, or from a built-in field. The library is found and preloaded for you.\n"
    "\n"
    "  -p, --pattern LIST     a comma list of these, or all (default: whole,split)\n";

static const char help_tail[] =
    "  -s, --size SIZE        of the data, such as 200M (default: 24M for each rank, for\n"
    "                         most patterns; the manual has the others)\n"
    "      --shape AxBxC      of the dataset, in place of --size\n"
    "  -c, --chunk CHUNK      a size or a shape (default: 1M, for most patterns)\n"
    "      --variables N      datasets in the file, for history and reopen (default: 120, 1)\n"
    "  -f, --filters LIST     gzip[:LEVEL], lz4 or zstd[:LEVEL], joined by + to shuffle\n"
    "                         and fletcher32 if wanted (default: shuffle+gzip:4)\n"
    "      --field NAME       noisy (default), smooth, sparse, constant or integer\n"
    "      --derive KIND      make the floats packed, double, rounded, indices or masked\n"
    "      --netcdf LIBRARY   write through this parallel libnetcdf.so\n"
    "  -n, --iterations N     (default: 3)\n"
    "      --no-warm-up       skip the untimed iteration that comes first\n"
    "      --sync             include the time to flush the file to disk\n"
    "      --serial           use HDF5's default driver, on one rank\n"
    "      --only LIST        a comma list of hdf5, isal, libdeflate, h5sluice, one-thread\n"
    "                         and uncompressed (default: all but one-thread)\n"
    "      --forwarded-calls  measure instead what h5sluice adds to calls that it forwards\n"
    "  -d, --directory DIR    where to write; all ranks must share it (default: .)\n"
    "      --library PATH     the libh5sluice.so to preload\n"
    "      --json FILE        write the results as JSON; - puts it in place of the table\n"
    "      --svg FILE         draw them as a chart\n"
    "      --debug            print the time of every iteration on every rank\n"
    "  -h, --help\n"
    "      --version\n"
    "\n"
    "H5SLUICE_ variables apply as usual. Exit status: 0 if every value was read back, 2 for\n"
    "a bad option or input, otherwise 1.\n";

static const struct option long_options[] = {
    {"pattern", required_argument, NULL, 'p'},
    {"size", required_argument, NULL, 's'},
    {"shape", required_argument, NULL, 'S'},
    {"chunk", required_argument, NULL, 'c'},
    {"filters", required_argument, NULL, 'f'},
    {"field", required_argument, NULL, 'F'},
    {"derive", required_argument, NULL, 'R'},
    {"variables", required_argument, NULL, 'A'},
    {"netcdf", required_argument, NULL, 'N'},
    {"iterations", required_argument, NULL, 'n'},
    {"no-warm-up", no_argument, NULL, 'W'},
    {"sync", no_argument, NULL, 'Y'},
    {"serial", no_argument, NULL, '1'},
    {"only", required_argument, NULL, 'O'},
    {"forwarded-calls", no_argument, NULL, 'C'},
    {"directory", required_argument, NULL, 'd'},
    {"library", required_argument, NULL, 'L'},
    {"json", required_argument, NULL, 'J'},
    {"svg", required_argument, NULL, 'G'},
    {"debug", no_argument, NULL, 'D'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

static void print_help(void)
{
    fputs(help_head, stdout);
    for (size_t i = 0; i < PATTERNS; i++)
        printf("%27s%-13s%s\n", "", patterns[i].name, patterns[i].meaning);
    fputs(help_tail, stdout);
}

static void expect(bool holds, const char *option, const char *accepted)
{
    if (!holds)
        job_refuse("--%s %s is not valid: expected %s", option, text_word(optarg).text, accepted);
}

/* The index among `names` of the first `length` bytes of `word`. */
static size_t choose(const char *option, const char *word, size_t length, const char *const *names,
                     size_t count)
{
    char accepted[256] = "one of";
    for (size_t i = 0; i < count; i++) {
        if (strlen(names[i]) == length && strncasecmp(word, names[i], length) == 0)
            return i;
        size_t used = strlen(accepted);
        snprintf(accepted + used, sizeof accepted - used, "%s %s", i ? "," : "", names[i]);
    }
    expect(false, option, accepted);
    return 0;
}

static void choose_several(const char *option, const char *const *names, size_t count, bool *chosen)
{
    const bool all = strcasecmp(optarg, "all") == 0;
    for (size_t i = 0; i < count; i++)
        chosen[i] = all;
    for (const char *word = optarg; !all; word += *word == ',') {
        word += strspn(word, " ");
        size_t length = strcspn(word, ", ");
        chosen[choose(option, word, length, names, count)] = true;
        word += length + strspn(word + length, " ");
        if (*word == '\0')
            break;
    }
}

static void choose_patterns(bool *chosen)
{
    const char *names[PATTERNS];
    for (size_t i = 0; i < PATTERNS; i++)
        names[i] = patterns[i].name;
    choose_several("pattern", names, PATTERNS, chosen);
}

static bool parse_shape(const char *text, struct shape *shape)
{
    for (shape->dims = 0; shape->dims < GRID_MAX_DIMS && *text >= '1' && *text <= '9';) {
        char *end;
        shape->length[shape->dims++] = strtoull(text, &end, 10);
        if (*end == '\0' || !strchr("xX,", *end))
            return *end == '\0';
        text = end + 1;
    }
    return false;
}

static void parse_chunk(struct options *options)
{
    options->chunk.dims = 0;
    options->chunk_bytes = 0;
    expect(strpbrk(optarg, "xX,") ? parse_shape(optarg, &options->chunk)
                                  : values_positive_size(optarg, &options->chunk_bytes),
           "chunk", "a size such as 4K or 1M, or up to 8 lengths such as 16x126x126");
}

static void parse_filters(struct options *options)
{
    options->filters_text = optarg;
    expect(values_compress(optarg, &options->filters) && options->filters.codec != COMPRESS_NONE &&
               options->filters.codec != COMPRESS_PLUGIN,
           "filters",
           "one of gzip[:0-9], lz4 and zstd[:1-22], joined by + to shuffle and fletcher32 if wanted");
}

static unsigned parse_count(const char *option)
{
    uint64_t count = 0;
    expect(values_count(optarg, &count) && count >= 1 && count <= MAX_COUNT, option,
           "a number from 1 to 10000");
    return (unsigned)count;
}

static void apply(struct options *options, int key, const char *word)
{
    switch (key) {
    case 'p':
        choose_patterns(options->patterns);
        break;
    case 's':
        expect(values_positive_size(optarg, &options->size_bytes), "size", "a size such as 48M or 1.5G");
        break;
    case 'S':
        expect(parse_shape(optarg, &options->shape), "shape", "up to 8 lengths such as 32x504x504");
        break;
    case 'c':
        parse_chunk(options);
        break;
    case 'f':
        parse_filters(options);
        break;
    case 'F':
        options->field = (enum field)choose("field", optarg, strlen(optarg), field_names, FIELDS);
        break;
    case 'n':
        options->iterations = parse_count("iterations");
        break;
    case 'A':
        options->variables = parse_count("variables");
        break;
    case 'R':
        options->derived = (enum derived)choose("derive", optarg, strlen(optarg), derived_names, DERIVEDS);
        break;
    case 'N':
        expect(*optarg != '\0', "netcdf", "the name or path of a library");
        options->netcdf = optarg;
        break;
    case 'W':
        options->warm_up = false;
        break;
    case 'Y':
        options->sync = true;
        break;
    case '1':
        options->serial = true;
        break;
    case 'O':
        choose_several("only", writer_names, WRITERS, options->writers);
        if (strcasecmp(optarg, "all") == 0) /* the default, whatever the filters turn out to be */
            memset(options->writers, false, sizeof options->writers);
        break;
    case 'C':
        options->forwarded_calls = true;
        break;
    case 'd':
        expect(*optarg != '\0', "directory", "a path");
        options->directory = optarg;
        break;
    case 'L':
        options->library = optarg;
        break;
    case 'J':
        options->json_path = optarg;
        break;
    case 'G':
        options->svg_path = optarg;
        break;
    case 'D':
        options->debug = true;
        break;
    case 'h':
        if (job_is_first_rank())
            print_help();
        exit(EXIT_SUCCESS);
    case 'V':
        if (job_is_first_rank())
            puts(PROGRAM " " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    case ':':
        job_refuse("%s needs a value; try --help", text_word(word).text);
    default:
        /* getopt_long() sets optopt for a long option only if it knows it. */
        if (optopt && word[1] == '-')
            job_refuse("%.*s takes no value", (int)strcspn(word, "="), word);
        job_refuse("%s is not an option; try --help", text_word(word).text);
    }
}

/* Either may be NULL, or the name of a file that does not exist yet. */
static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

static void refuse_conflicts(const struct options *options)
{
    if (options->input_file && options->field != FIELDS)
        job_refuse("give --field or an input file, not both");
    if (options->size_bytes && options->shape.dims)
        job_refuse("give --size or --shape, not both");
    if (options->writers[WRITER_ONE_THREAD] && !options->writers[WRITER_H5SLUICE])
        job_refuse("one-thread needs h5sluice among --only");
    if (options->forwarded_calls && (options->svg_path || !options->writers[WRITER_H5SLUICE]))
        job_refuse("--forwarded-calls needs h5sluice among --only, and draws no --svg");
    if (is_same_file(options->json_path, options->svg_path))
        job_refuse("--json and --svg need a file each");
    if (is_same_file(options->json_path, options->input_file) ||
        is_same_file(options->svg_path, options->input_file))
        job_refuse("the results would overwrite the input, %s", text_word(options->input_file).text);
}

/* A writer that cannot run is left out of the default, and refused if it was asked for. */
static void settle_writers(struct options *options)
{
    const bool chosen = memchr(options->writers, true, sizeof options->writers);

    for (enum writer writer = 0; writer < WRITERS; writer++) {
        const char *obstacle = writer_obstacle(writer, &options->filters);
        if (options->writers[writer] && obstacle)
            job_refuse("--only names %s, which %s", writer_names[writer], obstacle);
        if (!chosen)
            options->writers[writer] = !obstacle && writer != WRITER_ONE_THREAD;
    }
}

void options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){
        .patterns = {true, true},
        .filters_text = "shuffle+gzip:4",
        .iterations = 3,
        .warm_up = true,
        .field = FIELDS,
        .derived = DERIVEDS,
        .directory = ".",
    };
    values_compress(options->filters_text, &options->filters);

    for (int key; (key = getopt_long(argc, argv, ":p:s:c:f:n:d:h", long_options, NULL)) != -1;) {
        const char letter[] = {'-', (char)optopt, '\0'};
        const char *word = argv[optind - 1];
        apply(options, key, strncmp(word, "--", 2) == 0 ? word : letter);
    }

    if (argc - optind == 2) {
        options->input_file = argv[optind];
        options->input_dataset = argv[optind + 1];
    } else if (argc != optind) {
        job_refuse("%s: an input takes exactly a FILE and a DATASET; try --help",
                   text_word(argv[optind]).text);
    }
    settle_writers(options);
    refuse_conflicts(options);
    if (options->field == FIELDS)
        options->field = FIELD_NOISY;
}
