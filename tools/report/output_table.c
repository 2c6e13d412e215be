#include "tools/report/output.h"

#include "support/numbers.h"
#include "support/settings/settings.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_COLUMNS = 40, MAX_KINDS = 5, MAX_LINES_PER_KIND = 10 };

#define CELLS " %7s %9s %9s %6s %9s %9s %8s %8s %10s\n"

/* All that a setting's name or value needs, and nothing that a shell would act on. */
#define HARMLESS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_=+:. "

static struct text_cell time_cell(double seconds)
{
    struct text_cell cell = {"-"};

    if (seconds > 0)
        snprintf(cell.text, sizeof cell.text,
                 seconds < 100   ? "%.3f s"
                 : seconds < 1e4 ? "%.0f s"
                                 : "%.1f h",
                 seconds < 1e4 ? seconds : seconds / 3600);
    return cell;
}

static struct text_cell size_cell(uint64_t bytes)
{
    return text_size((double)bytes, "");
}

static void print_line(const char *start, const char *text)
{
    fputs(start, stdout);
    for (size_t length; *text; text += larger(length, 1)) {
        length = text_printable_bytes(text);
        fwrite(length ? text : "?", 1, larger(length, 1), stdout);
    }
    putchar('\n');
}

static void print_row(const char *word, int columns, const struct figures *figures)
{
    text_print_padded(stdout, "", word, columns);
    printf(CELLS, text_count(figures->openings).text, size_cell(figures->bytes_in).text,
           size_cell(figures->bytes_out).text,
           text_factor(quotient_or_0((double)figures->bytes_in, (double)figures->bytes_out)).text,
           size_cell(figures->forwarded_bytes).text, size_cell(figures->bytes_read).text,
           time_cell(figures->call_seconds).text, time_cell(figures->cpu_seconds).text,
           time_cell(figures->saved_seconds).text);
}

static void print_groups(const struct sums *sums)
{
    struct item **groups = sums_sorted(&sums->groups);
    int columns = text_columns("program");

    for (struct item **group = groups; *group; group++) {
        const int own = text_columns(text_word((*group)->group).text);
        columns = own > columns && own <= MAX_NAME_COLUMNS ? own : columns;
    }
    text_print_padded(stdout, "", sums_grouping_names[sums->by], columns);
    printf(CELLS, "files", "in", "stored", "ratio", "forwarded", "read", "in HDF5", "CPU", "CPU saved*");
    for (struct item **group = groups; *group; group++)
        print_row(text_word((*group)->group).text, columns, &(*group)->figures);
    print_row("(total)", columns, &sums->total);
    puts("* an estimate, from samples that were timed against zlib; see h5sluice-report(1)");
    free(groups);
}

static void print_no_gains(const struct map *no_gains)
{
    struct item **items = sums_sorted(no_gains);

    fputs(*items ? "\nGained nothing:\n" : "", stdout);
    for (struct item **next = items, *item; (item = *next); next++) {
        const uint64_t count = item->processes + item->figures.openings;
        printf("  %s: %s, in %" PRIu64 " %s%s", text_word(item->group).text, text_word(item->kind).text,
               count, item->processes ? "run" : "file", count == 1 ? "" : "s");
        print_line(*item->text ? ": " : "", item->text);
    }
    free(items);
}

/* Any user can write a report, and the line is for another's shell. */
static bool is_only_settings(const char *words)
{
    for (const char *word = words; *word; word += strspn(word, " ")) {
        if (strncmp(word, SETTINGS_PREFIX, strlen(SETTINGS_PREFIX)) != 0)
            return false;
        word += strcspn(word, " ");
    }
    return *words && words[strspn(words, HARMLESS)] == '\0';
}

/* Gives the first item of the next kind. */
static struct item **print_kind(struct item **items, bool saves_space)
{
    const struct item *first = *items;
    uint64_t datasets = 0;
    size_t count = 0;

    while (sums_same_kind(first, items[count]))
        datasets += items[count++]->datasets;
    printf("  %s: %s %s in %" PRIu64 " dataset%s %s", text_word(first->group).text,
           saves_space ? "about" : "up to",
           (saves_space ? text_size(first->gain_of_kind, "") : time_cell(first->gain_of_kind)).text, datasets,
           datasets == 1 ? "," : "s, such as", text_word(first->example).text);
    print_line(": ", first->text);
    for (size_t i = 0; i < count && i < MAX_LINES_PER_KIND; i++)
        if (*items[i]->rule)
            print_line("      ", items[i]->rule);
        else if (is_only_settings(items[i]->settings))
            print_line("      export ", items[i]->settings);
    if (count > MAX_LINES_PER_KIND)
        printf("      # and %zu more, which --json lists\n", count - MAX_LINES_PER_KIND);
    return items + count;
}

static void print_advice(const struct map *advice, bool saves_space)
{
    struct item **items = sums_sorted(advice), **next = items;

    if (*items)
        printf("\nWould save most %s:\n", saves_space ? "space" : "time");
    for (int kinds = 0; *next && kinds < MAX_KINDS; kinds++)
        next = print_kind(next, saves_space);
    free(items);
}

void output_table(const struct sums *sums)
{
    print_groups(sums);
    print_no_gains(&sums->no_gains);
    print_advice(&sums->space_advice, true);
    print_advice(&sums->time_advice, false);
}
