#include "own_filters.h"

enum { TRAILER = 0x5a };

bool own_filters_broken;
size_t own_filters_bloated_bytes;

bool own_filters_decline(const void *chunk, size_t bytes)
{
    size_t sum = 0;

    for (size_t i = 0; i < bytes; i++)
        sum += ((const unsigned char *)chunk)[i];
    return sum % 3 == 0;
}

static size_t turn(unsigned flags, unsigned key, size_t trailer_bytes, size_t bytes, size_t *room,
                   void **chunk)
{
    bool reverse = flags & H5Z_FLAG_REVERSE;
    const unsigned char *in = *chunk;

    if (reverse ? trailer_bytes && in[bytes - 1] != TRAILER : own_filters_broken)
        return 0;
    size_t payload_bytes = reverse ? bytes - trailer_bytes : bytes;
    unsigned char *out = H5allocate_memory(payload_bytes + 1, false);

    EXPECT(out);
    for (size_t i = 0; i < payload_bytes; i++)
        out[i] = in[i] ^ (key | 0x80);
    out[payload_bytes] = TRAILER;
    H5free_memory(*chunk);
    *chunk = out;
    *room = payload_bytes + 1;
    return reverse ? payload_bytes : payload_bytes + trailer_bytes;
}

static size_t trailer(unsigned flags, size_t count, const unsigned *keys, size_t bytes, size_t *room,
                      void **chunk)
{
    return count == 1 ? turn(flags, keys[0], 1, bytes, room, chunk) : 0;
}

static size_t picky(unsigned flags, size_t count, const unsigned *keys, size_t bytes, size_t *room,
                    void **chunk)
{
    bool declines = !(flags & H5Z_FLAG_REVERSE) && own_filters_decline(*chunk, bytes);

    return declines ? 0 : trailer(flags, count, keys, bytes, room, chunk);
}

static size_t picky_same_size(unsigned flags, size_t count, const unsigned *keys, size_t bytes, size_t *room,
                              void **chunk)
{
    bool declines = !(flags & H5Z_FLAG_REVERSE) && own_filters_decline(*chunk, bytes);

    return declines || count != 1 ? 0 : turn(flags, keys[0], 0, bytes, room, chunk);
}

static size_t bloating(unsigned flags, size_t count, const unsigned *keys, size_t bytes, size_t *room,
                       void **chunk)
{
    if (flags & H5Z_FLAG_REVERSE)
        return count == 1 ? keys[0] : 0;
    void *out = H5allocate_memory(own_filters_bloated_bytes, true);

    EXPECT(out && bytes <= own_filters_bloated_bytes);
    memcpy(out, *chunk, bytes);
    H5free_memory(*chunk);
    *chunk = out;
    return *room = own_filters_bloated_bytes;
}

static herr_t change_key(hid_t creation, hid_t type, hid_t space)
{
    unsigned flags, key;
    size_t count = 1;

    (void)type;
    (void)space;
    if (H5Pget_filter_by_id2(creation, FILTER_RESTLESS, &flags, &count, &key, 0, NULL, NULL) < 0)
        return -1;
    key += 7;
    return H5Pmodify_filter(creation, FILTER_RESTLESS, flags, 1, &key);
}

void own_filters_register(void)
{
    static const H5Z_class2_t classes[] = {
        {H5Z_CLASS_T_VERS, FILTER_TRAILER, 1, 1, "trailer", NULL, NULL, trailer},
        {H5Z_CLASS_T_VERS, FILTER_PICKY, 1, 1, "picky", NULL, NULL, picky},
        {H5Z_CLASS_T_VERS, FILTER_PICKY_SAME_SIZE, 1, 1, "picky, same size", NULL, NULL, picky_same_size},
        {H5Z_CLASS_T_VERS, FILTER_RESTLESS, 1, 1, "restless", NULL, change_key, trailer},
        {H5Z_CLASS_T_VERS, FILTER_BLOATING, 1, 1, "bloating", NULL, NULL, bloating},
    };

    for (size_t i = 0; i < COUNT_OF(classes); i++)
        MUST(H5Zregister(&classes[i]));
}

void own_filters_add(hid_t creation, enum own_filter filter, unsigned key)
{
    bool optional = filter == FILTER_PICKY || filter == FILTER_PICKY_SAME_SIZE;

    MUST(H5Pset_filter(creation, filter, optional ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY, 1, &key));
}
