#include "interpose/registration.h"

#include "filters/pipeline.h"
#include "filters/plugin.h"
#include "interpose/environment.h"
#include "support/error_stack.h"
#include "support/numbers.h"

#define FILTER_CLASS(number, label, function)                                                    \
    {                                                                                            \
        .version = H5Z_CLASS_T_VERS, .id = (number), .encoder_present = 1, .decoder_present = 1, \
        .name = (label), .filter = (function)                                                    \
    }

static const H5Z_class2_t classes[] = {
    FILTER_CLASS(FILTER_LZ4, "lz4", plugin_lz4),
#ifdef HAVE_ZSTD
    FILTER_CLASS(FILTER_ZSTD, "zstd", plugin_zstd),
#endif
};

void registration_offer(struct library *library)
{
    struct hush hush;

    if (environment_is_disabled() || library->has_filters)
        return;
    const struct real_hdf5 *table = library_table(library);
    if (!table)
        return;

    /* H5Zfilter_avail() looks for a plugin too, so one that is installed wins. */
    error_stack_hush(&hush, table);
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (table->Zfilter_avail(classes[i].id) <= 0)
            table->Zregister(&classes[i]);
    error_stack_restore(&hush);
    library->has_filters = true;
}

bool registration_covers(int filter)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i].id == filter)
            return true;
    return false;
}
