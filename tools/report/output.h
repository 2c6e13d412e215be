/* The two forms of h5sluice-report's result, on stdout. Whatever comes from a report is printed as text. */
#ifndef TOOLS_REPORT_OUTPUT_H
#define TOOLS_REPORT_OUTPUT_H

#include "tools/report/sums.h"

void output_table(const struct sums *sums);

/* One document. Each report's files are printed as they are read, and the sums after them. */
void output_json_start(void);
void output_json_files(const json_object *document);
void output_json_end(const struct sums *sums, bool with_groups);

#endif
