#include "aggregation/request/request.h"

#include "aggregation/geometry/convertor.h"
#include "aggregation/geometry/mapping.h"
#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

/* Data on its way from a chunk to the buffer may pass through this much stack, and stays in the L1 cache. */
#define BOUNCE_BYTES (16 * KIB)

/*
 * Two layouts lie between a piece and the program's buffer: the piece's place in the sequence of selected
 * elements, and that sequence's place in memory. So memory and file may have any two shapes.
 */

static struct convertor in_sequence(const struct request *request, const struct piece *piece, uint64_t origin,
                                    uint64_t position)
{
    struct convertor convertor =
        convertor_make(piece->in_source, origin + piece->source_origin, request->conversion.memory_bytes);
    convertor_seek(&convertor, position);
    return convertor;
}

/* Copies bytes of a piece, in the memory type, between the program's buffer and `packed`. */
static void transfer(const struct request *request, const struct piece *piece, uint64_t position,
                     unsigned char *packed, size_t bytes)
{
    const struct type_conversion *conversion = &request->conversion;
    struct convertor sequence = in_sequence(request, piece, 0, position);
    struct convertor memory =
        convertor_make(request->memory_layout, request->memory_origin, conversion->memory_bytes);

    for (const unsigned char *end = packed + bytes; packed < end;) {
        struct span span = convertor_next(&sequence, (size_t)(end - packed));
        for (uint64_t run = 0; run < span.count; run++, packed += span.length) {
            convertor_seek(&memory, span.offset + run * span.stride);
            if (conversion->direction == TO_FILE)
                convertor_pack(&memory, request->buffer, packed, span.length);
            else
                convertor_unpack(&memory, (void *)request->buffer, packed, span.length, conversion->kept);
        }
    }
}

static void gather(const struct request *request, const struct piece *piece, uint64_t position, void *out,
                   size_t bytes)
{
    if (layout_is_contiguous(request->memory_layout)) {
        struct convertor direct = in_sequence(request, piece, request->memory_origin, position);
        convertor_pack(&direct, request->buffer, out, bytes);
    } else {
        transfer(request, piece, position, out, bytes);
    }
}

/* Rounds a little at a time, while it is in the cache. An element that is cut is rounded whole. */
static void gather_rounded(const struct request *request, const struct piece *piece, uint64_t position,
                           unsigned char *out, size_t bytes)
{
    const size_t element_bytes = request->rounding->element_bytes;

    for (size_t taken; bytes > 0; out += taken, position += taken, bytes -= taken) {
        const size_t skipped = position % element_bytes;
        const size_t count = skipped ? 0 : smaller(bytes, BOUNCE_BYTES) / element_bytes;
        unsigned char cut[sizeof(double)];

        taken = count ? count * element_bytes : smaller(bytes, element_bytes - skipped);
        gather(request, piece, position - skipped, count ? out : cut, count ? taken : element_bytes);
        rounding_apply(request->rounding, count ? out : cut, larger(count, 1));
        if (!count)
            memcpy(out, cut + skipped, taken);
    }
}

/* A fragment may start or end inside an element, which is then converted whole and copied in part. */
static bool read_piece(struct source *source, const struct piece *piece, uint64_t position, void *out,
                       size_t bytes, struct failure *failure)
{
    struct request *request = (struct request *)source;
    struct type_conversion *conversion = &request->conversion;

    TRACE(LOG_PACK, "chunk=%" PRIu64 " position=%" PRIu64 " bytes=%zu", piece->chunk, position, bytes);
    if (!conversion->needed) {
        if (request->rounding)
            gather_rounded(request, piece, position, out, bytes);
        else
            gather(request, piece, position, out, bytes);
        return true;
    }
    while (bytes > 0) {
        const size_t skipped = position % conversion->file_bytes;
        const size_t count =
            smaller(divide_up(skipped + bytes, conversion->file_bytes), conversion->batch_elements);
        const size_t taken = smaller(bytes, count * conversion->file_bytes - skipped);
        gather(request, piece, position / conversion->file_bytes * conversion->memory_bytes,
               conversion->batch.bytes, count * conversion->memory_bytes);
        if (!type_conversion_run(conversion, count, failure))
            return false;
        if (request->rounding)
            rounding_apply(request->rounding, conversion->batch.bytes, count);
        out = mempcpy(out, conversion->batch.bytes + skipped, taken);
        position += taken;
        bytes -= taken;
    }
    return true;
}

bool request_is_plain(const struct request *request)
{
    return !request->conversion.needed && !request->rounding && request->memory_layout &&
           layout_is_contiguous(request->memory_layout);
}

void *request_place(const struct request *request, const struct piece *piece)
{
    if (!request_is_plain(request) || !layout_is_contiguous(piece->in_source))
        return NULL;
    return (char *)request->buffer +
           (request->memory_origin + piece->source_origin) * request->conversion.memory_bytes;
}

static const void *peek_piece(const struct source *source, const struct piece *piece)
{
    const void *place = request_place((const struct request *)source, piece);

    if (place)
        TRACE(LOG_PACK, "chunk=%" PRIu64 " position=0 bytes=%" PRIu64 " in_place=yes", piece->chunk,
              piece->bytes);
    return place;
}

static void scatter(const struct request *request, const struct piece *piece, uint64_t position,
                    const unsigned char *packed, size_t bytes)
{
    if (layout_is_contiguous(request->memory_layout)) {
        struct convertor direct = in_sequence(request, piece, request->memory_origin, position);
        convertor_unpack(&direct, (void *)request->buffer, packed, bytes, request->conversion.kept);
    } else {
        transfer(request, piece, position, (unsigned char *)packed, bytes);
    }
}

static void deliver_unconverted(const struct request *request, const struct piece *piece, const void *raw)
{
    const size_t element_bytes = request->conversion.file_bytes;
    const uint64_t bytes = piece->in_chunk->elements * element_bytes;
    struct convertor in_chunk = convertor_make(piece->in_chunk, piece->chunk_origin, element_bytes);
    void *place = request_place(request, piece);
    unsigned char bounce[BOUNCE_BYTES];

    if (place) {
        convertor_pack(&in_chunk, raw, place, bytes);
    } else if (layout_is_contiguous(piece->in_chunk)) {
        scatter(request, piece, 0, (const unsigned char *)raw + piece->chunk_origin * element_bytes, bytes);
    } else {
        for (uint64_t done = 0; done < bytes; done += sizeof bounce) {
            convertor_pack(&in_chunk, raw, bounce, smaller(sizeof bounce, bytes - done));
            scatter(request, piece, done, bounce, smaller(sizeof bounce, bytes - done));
        }
    }
}

bool request_deliver(struct request *request, const struct piece *piece, const void *raw,
                     struct failure *failure)
{
    struct type_conversion *conversion = &request->conversion;
    struct convertor in_chunk = convertor_make(piece->in_chunk, piece->chunk_origin, conversion->file_bytes);

    if (!conversion->needed) {
        deliver_unconverted(request, piece, raw);
        return true;
    }
    for (uint64_t done = 0; done < piece->in_chunk->elements; done += conversion->batch_elements) {
        const size_t count = smaller(conversion->batch_elements, piece->in_chunk->elements - done);
        convertor_pack(&in_chunk, raw, conversion->batch.bytes, count * conversion->file_bytes);
        if (!type_conversion_run(conversion, count, failure))
            return false;
        scatter(request, piece, done * conversion->memory_bytes, conversion->batch.bytes,
                count * conversion->memory_bytes);
    }
    return true;
}

bool request_deliver_packed(struct request *request, const struct piece *piece, const void *packed,
                            struct failure *failure)
{
    const struct axis all = layout_plain_axis(piece->in_chunk->elements, 1);
    struct strided_layout in_order;
    struct piece solid = *piece;

    layout_from_axes(&in_order, &all, 1);
    solid.in_chunk = &in_order.layout;
    solid.chunk_origin = 0;
    return request_deliver(request, &solid, packed, failure);
}

/* The file dataspace for which `arguments` has no identifier of its own, or 0. Negative on failure. */
static hid_t implied_file_space(const struct dataset *dataset, const struct arguments *arguments,
                                struct failure *failure)
{
    const bool listed = arguments->file_space == SPACE_FROM_LIST && h5.has_special_spaces;
    if (arguments->file_space != H5S_ALL && !listed)
        return 0;

    hid_t whole = h5.Dget_space(dataset->id);
    if (!real_hdf5_check(whole, "reading the dataset's extent", failure) || !listed)
        return whole;
    hid_t space = real_hdf5_listed_selection(arguments->transfer_list, whole, failure);
    real_hdf5_release(whole);
    return space;
}

static bool read_memory_space(struct request *request, hid_t space, uint64_t elements,
                              struct failure *failure)
{
    if (space == SPACE_BLOCK && h5.has_special_spaces) {
        const struct axis all = layout_plain_axis(larger(elements, 1), 1);
        layout_from_axes(&request->memory_storage, &all, 1);
        request->memory_layout = &request->memory_storage.layout;
        return true;
    }
    if (!selection_read(&request->in_memory, space, failure))
        return false;
    if (request->in_memory.elements != elements)
        return FAILURE(failure, "%" PRIu64 " elements are selected in memory, but %" PRIu64 " in the file",
                       request->in_memory.elements, elements);
    if (elements > 0)
        request->memory_layout =
            selection_layout(&request->in_memory, &request->memory_storage, &request->memory_origin);
    return true;
}

static bool map_spaces(struct request *request, const struct dataset *dataset,
                       const struct arguments *arguments, bool cuts, uint64_t *elements,
                       struct failure *failure)
{
    const hid_t implied = implied_file_space(dataset, arguments, failure);
    if (implied < 0)
        return false;

    const hid_t file_space = implied ? implied : arguments->file_space;
    const hid_t memory_space = arguments->memory_space == H5S_ALL ? file_space : arguments->memory_space;
    struct selection in_file;
    bool mapped = selection_read(&in_file, file_space, failure) &&
                  read_memory_space(request, memory_space, in_file.elements, failure) &&
                  (!cuts || mapping_cut(&dataset->grid, &in_file, &request->pieces, failure));

    *elements = mapped ? in_file.elements : 0;
    selection_free(&in_file);
    real_hdf5_release(implied);
    return mapped;
}

/* `request` starts zeroed but for its source. */
static bool examine(struct request *request, const struct dataset *dataset, const struct arguments *arguments,
                    enum direction direction, bool cuts, struct failure *failure)
{
    uint64_t elements = 0;

    if (arguments->transfer_list != H5P_DEFAULT &&
        h5.Pisa_class(arguments->transfer_list, *h5.dataset_transfer) <= 0)
        return FAILURE(failure, "the transfer property list is not one");
    if (!map_spaces(request, dataset, arguments, cuts, &elements, failure))
        return false;
    if (elements > 0 && !arguments->buffer)
        return FAILURE(failure, "the buffer is NULL, but %" PRIu64 " elements are selected", elements);
    if (!type_conversion_open(&request->conversion, dataset->id, arguments->memory_type,
                              arguments->transfer_list, direction, elements, failure))
        return false;

    request->buffer = arguments->buffer;
    request->bytes = elements * request->conversion.file_bytes;
    request->source.thread_safe = !request->conversion.needed;
    request->rounding = direction == TO_FILE ? dataset_rounding(dataset) : NULL;
    return true;
}

bool request_may_reach(const struct dataset *dataset, const struct arguments *arguments, uint64_t bytes)
{
    const hid_t space = arguments->file_space;

    if (space <= SPACE_FROM_LIST)
        return dataset->max_bytes >= bytes;
    return h5.Iget_type(space) == H5I_DATASPACE &&
           (uint64_t)h5.Sget_select_npoints(space) >= divide_up(bytes, dataset->grid.element_bytes);
}

bool request_open(struct request *request, struct dataset *dataset, const struct arguments *arguments,
                  enum direction direction, struct failure *failure)
{
    *request = (struct request){.source = {read_piece, peek_piece, true}};
    if (failure->failed ||
        !(direction == TO_FILE ? dataset_refresh : dataset_refresh_for_read)(dataset, failure) ||
        !examine(request, dataset, arguments, direction, true, failure))
        return false;
    for (size_t i = 0; i < request->pieces.count; i++) {
        request->pieces.items[i].rank = dataset->file->team.rank;
        request->pieces.items[i].kept = direction == TO_FILE ? request->conversion.kept : NULL;
    }
    return true;
}

bool request_open_whole(struct request *request, const struct dataset *dataset,
                        const struct arguments *arguments, struct failure *failure)
{
    *request = (struct request){.source = {read_piece, peek_piece, true}};
    return examine(request, dataset, arguments, TO_FILE, false, failure);
}

bool request_read(struct request *request, uint64_t position, void *out, size_t bytes,
                  struct failure *failure)
{
    const struct axis all = layout_plain_axis(request->bytes / request->conversion.file_bytes, 1);
    struct strided_layout in_order;

    layout_from_axes(&in_order, &all, 1);
    return read_piece(&request->source, &(struct piece){.in_source = &in_order.layout}, position, out, bytes,
                      failure);
}

void request_close(struct request *request)
{
    type_conversion_close(&request->conversion);
    selection_free(&request->in_memory);
    pieces_free(&request->pieces);
}
