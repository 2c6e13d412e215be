/* What a user could change, said only where a dataset's figures support it. */
#ifndef INTERPOSE_REPORT_REPORT_ADVICE_H
#define INTERPOSE_REPORT_REPORT_ADVICE_H

#include "interpose/report/report_summary.h"

enum { REPORT_PATTERN_BYTES = 512, REPORT_WORDS_BYTES = 64 };

struct report_advice {
    const char *kind;
    char text[256]; /* a sentence in plain ASCII, with no quote or backslash */
    char rule[2 * REPORT_PATTERN_BYTES + REPORT_WORDS_BYTES + sizeof "\"\" "]; /* printable; or empty */
};

extern const size_t report_advice_kinds;

/* True, with `advice` filled, if there is advice of that kind about the dataset. */
bool report_advise(struct report_advice *advice, size_t kind, const struct report_summary *summary,
                   const struct report_row *row);

#endif
