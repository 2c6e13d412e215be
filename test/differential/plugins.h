/* The LZ4 and Zstandard filters, written from their formats, for a reader that has no h5sluice. */
#ifndef DIFFERENTIAL_PLUGINS_H
#define DIFFERENTIAL_PLUGINS_H

enum { FILTER_LZ4 = 32004, FILTER_ZSTD = 32015 };

void plugins_register(void);

#endif
