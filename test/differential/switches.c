#include "switches.h"

#include "rules.h"
#include "story.h"

static void set(const char *name, const char *value)
{
    char variable[64];

    snprintf(variable, sizeof variable, "H5SLUICE_%s", name);
    story_tell("      %s=%s", variable, value);
    setenv(variable, value, true);
}

static void set_number(const char *name, size_t number)
{
    char value[32];

    snprintf(value, sizeof value, "%zu", number);
    set(name, value);
}

const char *switches_draw_pipeline(struct dice *dice)
{
    static const char *const pipelines[] = {
        "lz4",    "shuffle+lz4",    "lz4+fletcher32",          "gzip:0", "gzip:1",
        "gzip:9", "shuffle+gzip:4", "shuffle+gzip+fletcher32", "zstd:1", "shuffle+zstd+fletcher32"};

    return PICK(dice, pipelines);
}

void switches_draw_for_file(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    const enum mode mode = sequence->mode;
    const bool is_free = (mode == MODE_ANY || mode == MODE_SERIAL) && !sequence->alone;

    sequence->all_serial = mode == MODE_SERIAL || (is_free && dice_one_in(dice, 5) && !sequence->real_kill);
    sequence->uses_defer = mode == MODE_DEFER || sequence->real_kill || (is_free && dice_one_in(dice, 3));
    sequence->pipeline =
        mode == MODE_COMPRESS || (is_free && dice_one_in(dice, 3)) ? switches_draw_pipeline(dice) : "";
    sequence->has_rules = is_free && dice_one_in(dice, 3);
    sequence->compress_min_bytes = dice_one_in(dice, 2) ? 1 : 1000;
    sequence->only_zlib = dice_one_in(dice, sequence->all_serial ? 3 : 2);
    story_tell("%d ranks, all serial %d, rules %d, only zlib %d", sequence->ranks, sequence->all_serial,
               sequence->has_rules, sequence->only_zlib);
}

/* Messages are what a sequence's time goes on, so the tiniest are for the small datasets. */
static void draw_fragment(struct sequence *sequence)
{
    enum { MOST_FRAGMENTS = 500 };
    static const size_t sizes[] = {1, 1, 7, 61, 1000};
    size_t bytes = PICK(&sequence->dice, sizes);

    for (unsigned i = 0; i < drawn_datasets(sequence); i++) {
        size_t least = dataset_most_bytes(&sequence->datasets[i]) / MOST_FRAGMENTS;

        bytes = bytes > least ? bytes : least;
    }
    if (dice_one_in(&sequence->dice, 2))
        set_number("FRAGMENT", bytes);
    else
        set("FRAGMENT", "");
}

/* An empty value is the default. */
static void draw_tuning(struct sequence *sequence)
{
    static const struct {
        const char *name, *values[8];
    } settings[] = {
        {"OWNER", {"", "", "", "balanced", "writer", "writer", "writer", "writer"}},
        {"BUFFER", {"", "", "", "", "1", "1K", "6K", "200K"}},
        {"LINK_THRESHOLD", {"", "", "0", "0", "1", "3", "1000000", "1000000"}},
        {"THREADS", {"", "", "1", "1", "1", "2", "3", "3"}},
        {"DEFLATE", {"", "", "", "fast", "fast", "small", "small", "zlib"}},
        {"JOURNAL_LIMIT", {"", "", "", "", "", "1", "1K", "20K"}},
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        set(settings[i].name, PICK(&sequence->dice, settings[i].values));
    draw_fragment(sequence);

    /* A tiny buffer takes seconds to pass a huge dataset through. */
    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        if (sequence->datasets[i].huge)
            set("BUFFER", "");
    if (sequence->only_zlib)
        set("DEFLATE", "zlib");
}

/* A kill would lose what is still in the background. A small BUFFER sends even small writes there. */
static void draw_background(struct sequence *sequence)
{
    const char *buffer = getenv("H5SLUICE_BUFFER");

    sequence->in_background = dice_one_in(&sequence->dice, 3) && !sequence->real_kill;
    set_number("BACKGROUND", sequence->in_background);
    if (!dice_one_in(&sequence->dice, 4) && sequence->in_background) {
        set("THREADS", "2");
        if (buffer && (*buffer == '1' || *buffer == '6'))
            set("BUFFER", "40K");
    }
}

void switches_draw_for_opening(struct sequence *sequence, bool is_creation)
{
    struct dice *dice = &sequence->dice;
    const bool needs_serial = sequence->all_serial || has_dataset(sequence, dataset_is_rounded) ||
                              (is_creation && has_dataset(sequence, dataset_is_altered));

    draw_tuning(sequence);
    draw_background(sequence);
    sequence->takes_serial = dice_one_in(dice, 2) || (sequence->serial && needs_serial);
    sequence->routes_reads = dice_one_in(dice, 2) || sequence->always_routes_reads;
    sequence->defers_all = sequence->uses_defer && !dice_one_in(dice, 6);
    const bool defers_by_rule = sequence->defers_all && sequence->has_rules && dice_one_in(dice, 2);

    set_number("SERIAL", sequence->takes_serial);
    set_number("READS", sequence->routes_reads);
    set_number("DEFER", sequence->defers_all && !defers_by_rule);
    set("COMPRESS", sequence->pipeline);
    set_number("COMPRESS_MIN_BYTES", sequence->compress_min_bytes);
    set("WAIT", sequence->wait);
    set("RULES", sequence->has_rules ? rules_write(sequence, defers_by_rule) : "");
}
