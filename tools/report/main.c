/* h5sluice-report: sums the reports that H5SLUICE_REPORT=PATH has left. */
#include "support/settings/values.h"
#include "support/text.h"
#include "tools/report/messages.h"
#include "tools/report/output.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char usage[] = "Usage: h5sluice-report [--by program|user|job|file] [--json] PATH...\n"
                            "Sums the reports that H5SLUICE_REPORT=PATH has left in files and folders.\n"
                            "\n"
                            "  --by WHAT   give a row to each program (the default), user, job or file\n"
                            "  --json      print one JSON document with every file; with --by, the rows too\n"
                            "  --help, --version\n"
                            "\n"
                            "See h5sluice-report(1).\n";

static struct sums sums;
static bool wants_json, wants_groups;

static _Noreturn void refuse(const char *cause, const char *word)
{
    messages_warn("%s%s\nTry 'h5sluice-report --help'.", cause, word ? text_word(word).text : "");
    exit(EXIT_USAGE);
}

static enum grouping parse_grouping(const char *word)
{
    for (int by = 0; by < GROUPINGS; by++)
        if (values_is(word, sums_grouping_names[by]))
            return (enum grouping)by;
    refuse("--by takes program, user, job or file, and not ", word);
}

static void parse_options(int argc, char **argv)
{
    static const struct option options[] = {{"by", required_argument, NULL, 'b'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};

    for (int option; (option = getopt_long(argc, argv, ":hV", options, NULL)) >= 0;) {
        if (option == 'h' || option == 'V')
            exit(fputs(option == 'h' ? usage : "h5sluice-report " PACKAGE_VERSION "\n", stdout) < 0);
        if (option == ':')
            refuse("--by needs program, user, job or file", NULL);
        if (option == '?')
            refuse("unknown option ", optopt && argv[optind - 1][1] != '-' ? (char[]){'-', (char)optopt, '\0'}
                                                                           : argv[optind - 1]);
        if (option == 'b')
            sums.by = parse_grouping(optarg);
        wants_groups |= option == 'b';
        wants_json |= option == 'j';
    }
    if (optind == argc)
        refuse("no file or folder was named", NULL);
}

static void take(json_object *document)
{
    sums_add(&sums, document);
    if (wants_json)
        output_json_files(document);
}

int main(int argc, char **argv)
{
    bool has_read_all = true;

    parse_options(argc, argv);
    if (wants_json)
        output_json_start();
    if (!wants_json || !isatty(STDOUT_FILENO))
        messages_start_progress();
    for (int i = optind; i < argc; i++)
        has_read_all &= documents_read(argv[i], take);
    messages_erase_progress();

    if (wants_json)
        output_json_end(&sums, wants_groups);
    else if (sums.reports > 0)
        output_table(&sums);
    if (sums.reports == 0)
        messages_warn("no report was found");
    if (fflush(stdout) == 0 && !ferror(stdout))
        return !has_read_all;
    messages_warn("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
