/* What a user could change, said only where a dataset's figures support it. */
#ifndef INTERPOSE_REPORT_REPORT_ADVICE_H
#define INTERPOSE_REPORT_REPORT_ADVICE_H

#include "interpose/report/report_summary.h"

/* A sentence in plain ASCII, with no quote or backslash. */
struct report_advice {
    char text[256];
};

struct report_rule {
    const char *name;
    /* True, with `advice` filled, if the rule has something to say about these figures. */
    bool (*applies)(const struct report_summary *summary, const struct report_figures *figures,
                    struct report_advice *advice);
};

extern const struct report_rule report_rules[];
extern const size_t report_rule_count;

#endif
