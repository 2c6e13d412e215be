#include "support/read_tally.h"

#include <string.h>

static void add_sample(struct read_tally *tally, struct read_sample sample)
{
    uint32_t place = tally->sample_count;

    while (place > 0 && tally->samples[place - 1].hash >= sample.hash)
        place--;
    if (place < tally->sample_count && tally->samples[place].hash == sample.hash) {
        tally->samples[place].decodes += sample.decodes;
    } else if (place < READ_TALLY_SAMPLES) {
        tally->sample_count += tally->sample_count < READ_TALLY_SAMPLES;
        memmove(tally->samples + place + 1, tally->samples + place,
                (tally->sample_count - place - 1) * sizeof sample);
        tally->samples[place] = sample;
    }
}

void read_tally_count_decode(struct read_tally *tally, uint64_t hash)
{
    tally->chunks_decoded++;
    add_sample(tally, (struct read_sample){(uint32_t)hash, 1});
}

void read_tally_add(struct read_tally *sum, const struct read_tally *more)
{
    sum->reads += more->reads;
    sum->shared_reads += more->shared_reads;
    sum->forwarded_reads += more->forwarded_reads;
    sum->bytes_out += more->bytes_out;
    sum->bytes_fetched += more->bytes_fetched;
    sum->bytes_moved += more->bytes_moved;
    sum->chunks_decoded += more->chunks_decoded;
    sum->cache_hits += more->cache_hits;
    sum->seconds += more->seconds;
    for (uint32_t i = 0; i < more->sample_count; i++)
        add_sample(sum, more->samples[i]);
}

double read_tally_decodes_per_chunk(const struct read_tally *tally)
{
    double decodes = 0;

    for (uint32_t i = 0; i < tally->sample_count; i++)
        decodes += tally->samples[i].decodes;
    return tally->sample_count ? decodes / tally->sample_count : 0;
}
