#include "aggregation/deferred/journal/journal_record.h"

#include "aggregation/geometry/piece.h"
#include "filters/crc32.h"

static uint32_t checksum_of_head(const struct journal_record *record)
{
    return crc32_of(0, (const char *)record + sizeof record->head_checksum,
                    sizeof *record - sizeof record->head_checksum);
}

static uint32_t checksum_of_body(const struct journal_record *record)
{
    return crc32_of(0, record + 1, record->bytes - sizeof *record);
}

void journal_record_seal(struct journal_record *record)
{
    record->body_checksum = checksum_of_body(record);
    record->head_checksum = checksum_of_head(record);
}

bool journal_record_has_sound_head(const struct journal_record *record)
{
    return record->head_checksum == checksum_of_head(record) && record->dimensions - 1 < MAX_DIMENSIONS &&
           record->bytes > sizeof *record + record->dimensions * sizeof(uint64_t) &&
           record->bytes % sizeof(uint64_t) == 0;
}

bool journal_record_has_sound_body(const struct journal_record *record)
{
    const uint64_t least_bytes = sizeof(struct journal_entry) + record->dimensions * sizeof(uint64_t);

    if (record->body_checksum != checksum_of_body(record))
        return false;
    for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
        const uint64_t left = record->bytes - (uint64_t)((const char *)entry - (const char *)record);
        if (entry->bytes < least_bytes || entry->bytes > left || entry->bytes % sizeof(uint64_t) != 0)
            return false;
    }
    return true;
}

bool journal_record_has_sound_entry(const struct journal_entry *entry, const struct grid *grid)
{
    const uint64_t *descriptor = entry->corner + grid->dimensions;
    const uint64_t bytes = entry->bytes - (uint64_t)((const char *)descriptor - (const char *)entry);

    if (!piece_descriptor_is_sound(descriptor, bytes, grid->element_bytes, grid->chunk_elements))
        return false;
    const uint64_t piece_bytes = piece_from_descriptor(descriptor).bytes;
    return entry->data.shuffle_bytes ? entry->data.bytes < piece_bytes && piece_bytes <= grid->chunk_bytes
                                     : entry->data.bytes == piece_bytes;
}

const struct journal_entry *journal_record_next(const struct journal_record *record,
                                                const struct journal_entry *entry)
{
    const char *next = entry ? (const char *)entry + entry->bytes
                             : (const char *)(journal_record_extent(record) + record->dimensions);
    return next < (const char *)record + record->bytes ? (const void *)next : NULL;
}
