/* What a user could change, said only where a dataset's figures support it. */
#ifndef INTERPOSE_REPORT_REPORT_ADVICE_H
#define INTERPOSE_REPORT_REPORT_ADVICE_H

#include "interpose/report/report_summary.h"
#include "support/settings/name_pattern.h"

struct report_advice {
    const char *kind;
    const char *settings; /* NAME=VALUE words for the environment; or empty */
    char text[256];       /* a sentence in plain ASCII */
    char rule[sizeof(struct name_pattern) + 2 * (size_t)REPORT_TEXT_BYTES]; /* printable; or empty */
};

extern const size_t report_advice_kinds;

/* True, with `advice` filled, if there is advice of that kind about the dataset. */
bool report_advise(struct report_advice *advice, size_t kind, const struct report_summary *summary,
                   const struct report_row *row);

#endif
