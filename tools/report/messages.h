/* What h5sluice-report prints on stderr: warnings, and on a terminal a line of progress. */
#ifndef TOOLS_REPORT_MESSAGES_H
#define TOOLS_REPORT_MESSAGES_H

void messages_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives `memory`; or if that is NULL, says so and exits. */
void *messages_need(void *memory) __attribute__((returns_nonnull));

void messages_start_progress(void);
void messages_count_report(void);
void messages_erase_progress(void);

#endif
