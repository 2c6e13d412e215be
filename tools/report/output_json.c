#include "tools/report/output.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

void output_json_start(void)
{
    fputs("{\n  \"h5sluice\": \"" PACKAGE_VERSION "\",\n  \"files\": [", stdout);
}

void output_json_files(const json_object *document)
{
    static bool has_printed;
    json_object *file;

    for (size_t i = 0; (file = documents_item(document, "files", i)); i++) {
        fputs(has_printed ? ",\n    " : "\n    ", stdout);
        text_copy_json(stdout, json_object_to_json_string_ext(file, JSON_C_TO_STRING_NOSLASHESCAPE));
        has_printed = true;
    }
}

static void print_bytes(const struct figures *figures)
{
    printf("\"openings\": %" PRIu64 ", \"bytes_in\": %" PRIu64 ", \"bytes_out\": %" PRIu64
           ", \"forwarded_bytes\": %" PRIu64,
           figures->openings, figures->bytes_in, figures->bytes_out, figures->forwarded_bytes);
}

static void print_group(const struct item *item)
{
    print_bytes(&item->figures);
    printf(", \"bytes_read\": %" PRIu64
           ", \"total_seconds\": %.6f, \"cpu_seconds\": %.6f, \"estimated_cpu_seconds_saved\": %.6f",
           item->figures.bytes_read, item->figures.call_seconds, item->figures.cpu_seconds,
           item->figures.saved_seconds);
}

static void print_no_gain(const struct item *item)
{
    printf("\"processes\": %" PRIu64 ", \"openings\": %" PRIu64 ", \"reason\": ", item->processes,
           item->figures.openings);
    text_print_json(stdout, item->kind);
}

static void print_list(const char *key, const struct map *map, void (*print)(const struct item *))
{
    struct item **items = sums_sorted(map);

    printf(",\n  \"%s\": [", key);
    for (size_t i = 0; items[i]; i++) {
        printf("%s\n    {\"name\": ", i ? "," : "");
        text_print_json(stdout, items[i]->group);
        fputs(", ", stdout);
        print(items[i]);
        putchar('}');
    }
    fputs("\n  ]", stdout);
    free(items);
}

void output_json_end(const struct sums *sums, bool with_groups)
{
    printf("\n  ],\n  \"written_unix_us\": %" PRIu64 ",\n  \"job\": {", sums->last_unix_us);
    print_bytes(&sums->total);
    printf(", \"avoidable_bytes\": %" PRIu64 ", \"total_us\": %" PRIu64 "}", sums->total.avoidable_bytes,
           sums->longest_process_us);
    if (with_groups) {
        print_list("groups", &sums->groups, print_group);
        print_list("gained_nothing", &sums->no_gains, print_no_gain);
    }
    puts("\n}");
}
