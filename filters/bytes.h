/* Integers at any alignment and in a stated byte order, and the choice of instruction set. */
#ifndef FILTERS_BYTES_H
#define FILTERS_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* For a loop that is compiled once for each constant argument or instruction set. */
#define SPECIALISED static inline __attribute__((always_inline))

/* A function marked WITH_AVX2 may be called only if cpu_has_avx2(). */
#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}
#endif

/* Every 64-bit ARM has NEON. */
#if defined __aarch64__ && defined __ARM_NEON && __BYTE_ORDER == __LITTLE_ENDIAN
#define WITH_NEON
#include <arm_neon.h>
#endif

static inline uint16_t load_le16(const uint8_t *from)
{
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return le16toh(value);
}

static inline uint32_t load_le32(const uint8_t *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return le32toh(value);
}

static inline uint64_t load_le64(const uint8_t *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline uint32_t load_be32(const uint8_t *from)
{
    return __builtin_bswap32(load_le32(from));
}

static inline uint64_t load_be64(const uint8_t *from)
{
    return __builtin_bswap64(load_le64(from));
}

static inline void store_le32(uint8_t *to, uint32_t value)
{
    value = htole32(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_le64(uint8_t *to, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_be32(uint8_t *to, uint32_t value)
{
    store_le32(to, __builtin_bswap32(value));
}

static inline void store_be64(uint8_t *to, uint64_t value)
{
    store_le64(to, __builtin_bswap64(value));
}

#endif
