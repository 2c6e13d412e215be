#include "rules.h"

#include "story.h"
#include "switches.h"

#include <math.h>

static void draw_chunk(struct dice *dice, struct dataset *dataset)
{
    char *text = dataset->rule.chunk;

    if (dataset->dimensions < 2 || dataset->dimensions > 5 || dice_one_in(dice, 3)) {
        sprintf(text, "%s", dataset->huge ? "200K" : dataset_most_bytes(dataset) > 50000 ? "16K" : "1K");
        return;
    }
    for (int d = 0; d < dataset->dimensions; d++)
        text += sprintf(text, "%s%u", d ? "x" : "",
                        (unsigned)dice_between(dice, (dataset->chunk[d] + 1) / 2, dataset->limit[d]));
}

void rules_draw(struct sequence *sequence, struct dataset *dataset)
{
    static const char *const deflate_modes[] = {NULL, NULL, NULL, "zlib", "zlib", "fast", "small"};
    struct dice *dice = &sequence->dice;
    struct rule *rule = &dataset->rule;

    /* Parallel HDF5 refuses or garbles many of these writes. */
    rule->disable = sequence->all_serial && !dataset->plain && dice_one_in(dice, 5);
    if (rule->disable)
        return;
    rule->deflate = PICK(dice, deflate_modes);
    rule->defer = dice_one_in(dice, 4);
    if (dice_one_in(dice, H5Tget_class(dataset->type) == H5T_FLOAT ? 1 : 8))
        rule->keep_bits = dice_between(dice, 1, 25);
    if (dataset->edges_unfiltered || dataset->has_typed_filter)
        return;
    if (dice_one_in(dice, 4) || (dataset->plain && !*sequence->pipeline))
        rule->pipeline = switches_draw_pipeline(dice);
    if (dice_one_in(dice, 5))
        draw_chunk(dice, dataset);
}

static void spell_pattern(FILE *out, const struct sequence *sequence, struct dice *dice, const char *name)
{
    const char *const files[] = {NULL, NULL, "*.h5", sequence->path, strrchr(sequence->path, '/') + 1};
    const char *file = PICK(dice, files), *quote = dice_one_in(dice, 4) ? "\"" : "";

    fprintf(out, "%s%s%s%s%.2s*%s ", quote, file ? file : "", file ? ":" : "",
            dice_one_in(dice, 2) ? "/" : "", name, quote);
}

static void spell_rule(FILE *out, const struct sequence *sequence, struct dice *dice,
                       const struct dataset *dataset)
{
    const struct rule *rule = &dataset->rule;

    if (dice_one_in(dice, 3))
        fprintf(out, "other*.h5:%s keep_bits=1 chunk=1K\n", dataset->name);

    /* The next line overrides this one. */
    if (dice_one_in(dice, 3)) {
        spell_pattern(out, sequence, dice, dataset->name);
        fprintf(out, "keep_bits=2\n");
    }
    spell_pattern(out, sequence, dice, dataset->name);
    if (rule->keep_bits)
        fprintf(out, "keep_bits=%u", rule->keep_bits);
    else
        fprintf(out, "keep_bits=all");
    if (rule->deflate)
        fprintf(out, " deflate=%s", rule->deflate);
    if (rule->pipeline)
        fprintf(out, " compress=%s", rule->pipeline);
    if (*rule->chunk)
        fprintf(out, " chunk=%s", rule->chunk);
    fprintf(out, "%s%s\n", rule->defer ? " defer=yes" : "", rule->disable ? " disable=yes" : "");
}

const char *rules_write(struct sequence *sequence, bool defers_all)
{
    static char path[PATH_MAX + 32];
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);

    EXPECT(out);
    fprintf(out, "# for %s\n%s", sequence->path, defers_all ? "* defer=yes\n" : "");
    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        spell_rule(out, sequence, &sequence->dice, &sequence->datasets[i]);
    EXPECT(fclose(out) == 0);
    story_tell("%s", text);

    /* h5sluice reads a path only once, and only on rank 0. */
    snprintf(path, sizeof path, "%s.rules.%u", sequence->path, sequence->names_used++);
    if (!is_reference(sequence) && sequence->rank == 0)
        EXPECT((out = fopen(path, "w")) && fputs(text, out) >= 0 && fclose(out) == 0);
    free(text);
    return path;
}

/* Of the usual marks for a missing value, the others are no whole numbers, or too rare among these. */
static bool is_usual_mark(double value)
{
    static const double marks[] = {-999, -9999, -99999, -999999, -32767, -9.99e8, -1e10};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (value == marks[i] || value == (float)marks[i])
            return true;
    return false;
}

static void round_doubles(const struct dataset *dataset, double *values, size_t count)
{
    const int digits = (int)dataset->rule.keep_bits + 1;
    double fill = 0;

    MUST(H5Pget_fill_value(dataset->creation, H5T_NATIVE_DOUBLE, &fill));
    for (size_t i = 0; i < count; i++) {
        int exponent = 0;
        const double fraction = frexp(values[i], &exponent);
        const double rounded = ldexp(nearbyint(ldexp(fraction, digits)), exponent - digits);

        if (values[i] != fill && rounded != fill && !is_usual_mark(values[i]))
            values[i] = rounded;
    }
}

void rules_round(const struct dataset *dataset, void *values, size_t count)
{
    const size_t bytes = count * H5Tget_size(dataset->type);

    if (!dataset_is_rounded(dataset))
        return;
    double *wide = memcpy(allocate(count * sizeof *wide), values, bytes);
    MUST(H5Tconvert(dataset->type, H5T_NATIVE_DOUBLE, count, wide, NULL, H5P_DEFAULT));
    round_doubles(dataset, wide, count);
    MUST(H5Tconvert(H5T_NATIVE_DOUBLE, dataset->type, count, wide, NULL, H5P_DEFAULT));
    memcpy(values, wide, bytes);
    free(wide);
}

void rules_round_stored(const struct dataset *dataset, hid_t handle)
{
    const size_t count = product(dataset->dimensions, dataset->extent);

    if (!dataset_is_rounded(dataset) || count == 0)
        return;
    void *values = allocate(count * H5Tget_size(dataset->type));
    MUST(H5Dread(handle, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    rules_round(dataset, values, count);
    MUST(H5Dwrite(handle, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    free(values);
}
