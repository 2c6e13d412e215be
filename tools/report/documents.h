/* Finds the JSON documents in files and folders of reports. Memory follows the largest, not their number. */
#ifndef TOOLS_REPORT_DOCUMENTS_H
#define TOOLS_REPORT_DOCUMENTS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Passes each report under `path`, or for "-" in standard input, to `visit`. What is not a whole report gets
 * a warning. False if something could not be read.
 */
bool documents_read(const char *path, void (*visit)(json_object *document));

/* Members of an object. One that is absent or makes no sense gives "", 0 or an empty array. */
const char *documents_text(const json_object *object, const char *key);
double documents_number(const json_object *object, const char *key);
uint64_t documents_count(const json_object *object, const char *key);

/* NULL from the end on, which a null in the array also is. */
json_object *documents_item(const json_object *object, const char *key, size_t index);

#endif
