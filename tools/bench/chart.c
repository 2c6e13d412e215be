/*
 * The results as an SVG bar chart of average throughput. Patterns differ a hundredfold in speed, so each
 * has its own scale, from zero to its longest bar.
 */
#include "support/text.h"
#include "tools/bench/job.h"
#include "tools/bench/results.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum {
    WIDTH = 760,
    MARGIN = 20,
    HEADING_HEIGHT = 74,
    TITLE_HEIGHT = 30,
    ROW_HEIGHT = 19,
    BAR_HEIGHT = 15,
    BAR_LEFT = 145,
    BAR_MAX_WIDTH = 460,
};

static const char *const colours[WRITERS] = {"#6e7781", "#bc4c00", "#fb8f44",
                                             "#0969da", "#80ccff", "#d0d7de"};

static void put_text(FILE *out, const char *text)
{
    while (*text) {
        size_t bytes = text_printable_bytes(text);
        if (bytes == 0)
            fputc('?', out);
        else if (strchr("&<>", *text))
            fprintf(out, "&#%d;", *text);
        else
            fwrite(text, 1, bytes, out);
        text += bytes ? bytes : 1;
    }
}

static void put_heading(FILE *out, const struct results *results)
{
    fprintf(out, "<text x='%d' y='30' font-size='17' font-weight='bold'>Write throughput with ", MARGIN);
    put_text(out, results->options->filters_text);
    fprintf(out, "</text>\n<text x='%d' y='50' fill='#57606a'>", MARGIN);
    put_text(out, results->input);
    fprintf(out, "; HDF5 %s; %d rank%s; %s to disk</text>\n", results->hdf5_version, job_ranks,
            job_ranks == 1 ? "" : "s", results->options->sync ? "synced" : "not synced");
    fprintf(out, "<text x='%d' y='67' fill='#57606a'>Each pattern has its own scale. ", MARGIN);
    put_text(out, results->settings);
    fputs("</text>\n", out);
}

static void put_bar(FILE *out, const struct comparison *comparison, enum writer writer, double full_rate,
                    int top)
{
    const struct measurement *figures = &comparison->by[writer];
    const double width = fmax(1, BAR_MAX_WIDTH * figures->average_rate / full_rate);
    const double speedup = results_speedup(comparison, writer);
    const int baseline = top + BAR_HEIGHT - 3;

    fprintf(out, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", BAR_LEFT - 8, baseline,
            writer_labels[writer]);
    fprintf(out, "<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>\n", BAR_LEFT, top, width,
            BAR_HEIGHT, colours[writer]);
    fprintf(out, "<text x='%.1f' y='%d'>%.*f MB/s", BAR_LEFT + width + 6, baseline,
            figures->average_rate < 10 * MB, figures->average_rate / MB);
    if (writer == WRITER_H5SLUICE && isfinite(speedup))
        fprintf(out, "<tspan dx='8' font-weight='bold' fill='%s'>%.1f&#215;</tspan>", colours[writer],
                speedup);
    fprintf(out, "%s</text>\n", figures->correct ? "" : " WRONG VALUES");
}

static int comparison_height(const struct comparison *comparison)
{
    int height = TITLE_HEIGHT;
    for (enum writer writer = 0; writer < WRITERS; writer++)
        height += comparison->by[writer].taken ? ROW_HEIGHT : 0;
    return height;
}

static void put_comparison(FILE *out, const struct comparison *comparison, int top)
{
    const char *meaning = comparison->pattern->meaning;
    fprintf(out,
            "<text x='%d' y='%d' font-weight='bold'>%c%s<tspan dx='8' font-weight='normal' fill='#57606a'>"
            "%.0f MB%s</tspan></text>\n",
            MARGIN, top + TITLE_HEIGHT - 8, meaning[0] - 'a' + 'A', meaning + 1,
            (double)grid_bytes(&comparison->grid) / MB, comparison->deferred ? ", H5SLUICE_DEFER=1" : "");
    top += TITLE_HEIGHT;

    double full_rate = 0;
    for (enum writer writer = 0; writer < WRITERS; writer++)
        full_rate = fmax(full_rate, comparison->by[writer].average_rate);
    for (enum writer writer = 0; writer < WRITERS; writer++)
        if (comparison->by[writer].taken) {
            put_bar(out, comparison, writer, full_rate, top);
            top += ROW_HEIGHT;
        }
}

void chart_write(const struct results *results, FILE *out)
{
    int height = HEADING_HEIGHT + MARGIN;
    for (size_t i = 0; i < results->comparison_count; i++)
        height += comparison_height(&results->comparisons[i]);

    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' role='img'\n"
            "     font-family='Helvetica, Arial, sans-serif' font-size='13' fill='#1f2328'>\n"
            "<title>Write throughput of HDF5 with and without h5sluice</title>\n"
            "<rect width='100%%' height='100%%' rx='6' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
    put_heading(out, results);
    int top = HEADING_HEIGHT;
    for (size_t i = 0; i < results->comparison_count; i++) {
        put_comparison(out, &results->comparisons[i], top);
        top += comparison_height(&results->comparisons[i]);
    }
    fputs("</svg>\n", out);
}
