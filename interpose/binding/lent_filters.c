#include "interpose/binding/lent_filters.h"

#include "filters/pipeline.h"
#include "filters/plugin.h"
#include "interpose/binding/environment.h"
#include "support/hdf5/error_stack.h"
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

enum { ALL_OFFERED = (1 << COUNT_OF(classes)) - 1 };

bool lent_filters_is_complete(const struct library *library)
{
    return library->offered_filters == ALL_OFFERED || environment_is_disabled();
}

/* The table, with errors hushed; or NULL if there is nothing to do. */
static const struct real_hdf5 *begin(struct library *library, struct hush *hush)
{
    const struct real_hdf5 *table = lent_filters_is_complete(library) ? NULL : library_table(library);

    if (table)
        error_stack_hush(hush, table);
    return table;
}

static void forget_offers(void *library)
{
    ((struct library *)library)->offered_filters = 0;
}

static void offer(struct library *library, int filter)
{
    for (unsigned i = 0; i < COUNT_OF(classes); i++) {
        if ((filter != H5Z_FILTER_ALL && filter != classes[i].id) || library->offered_filters >> i & 1)
            continue;
        if (library->table.Zfilter_avail(classes[i].id) <= 0)
            library->table.Zregister(&classes[i]);
        if (atomic_fetch_or(&library->offered_filters, 1U << i) == 0)
            real_hdf5_on_shutdown(&library->table, forget_offers, library);
    }
}

/* HDF5 opens the sources of a virtual dataset by itself, and we never see their filters. */
static void offer_for_list(struct library *library, hid_t list)
{
    const struct real_hdf5 *table = &library->table;

    for (int i = table->Pget_nfilters(list); i-- > 0;)
        offer(library, table->Pget_filter2(list, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL));
    if (table->Pget_layout(list) == H5D_VIRTUAL)
        offer(library, H5Z_FILTER_ALL);
}

void lent_filters_offer(struct library *library, int filter)
{
    struct hush hush;

    if (begin(library, &hush)) {
        offer(library, filter);
        error_stack_restore(&hush);
    }
}

void lent_filters_offer_for_list(struct library *library, hid_t creation_list)
{
    struct hush hush;

    if (creation_list != H5P_DEFAULT && begin(library, &hush)) {
        offer_for_list(library, creation_list);
        error_stack_restore(&hush);
    }
}

void lent_filters_offer_for_object(struct library *library, hid_t id)
{
    const struct real_hdf5 *table = library_table(library);
    struct hush hush;

    if (!table || environment_is_disabled() || !real_hdf5_may_be_chunked(table, id))
        return;
    error_stack_hush(&hush, table);
    hid_t list = table->Dget_create_plist(id);
    offer_for_list(library, list);
    table->Pclose(list);
    error_stack_restore(&hush);
}
