/* Appends to a report. Any number of processes may do so at once, and a failure costs only a warning. */
#ifndef INTERPOSE_REPORT_REPORT_FILE_H
#define INTERPOSE_REPORT_REPORT_FILE_H

/* If `path` is a folder, the line goes to this process's own file there. One thread at a time. */
void report_file_append(const char *path, const char *line);

#endif
