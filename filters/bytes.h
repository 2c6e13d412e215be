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

#include <cpuid.h>

static inline bool ask_cpu_for_avx2(void)
{
    enum { WANTED = bit_AVX2 | bit_BMI | bit_BMI2, SAVES_SSE_AND_AVX = 6 };
    unsigned a, b, c, d;

    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & SAVES_SSE_AND_AVX) == SAVES_SSE_AND_AVX && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (b & WANTED) == WANTED;
}

/* Weak, so that all files share it. */
__attribute__((weak)) _Atomic enum { AVX2_UNKNOWN, AVX2_ABSENT, AVX2_PRESENT } cpu_avx2;

/* __builtin_cpu_supports() would ask as every program starts, which takes 0.08 ms in a virtual machine. */
static inline bool cpu_has_avx2(void)
{
    if (cpu_avx2 == AVX2_UNKNOWN)
        cpu_avx2 = ask_cpu_for_avx2() ? AVX2_PRESENT : AVX2_ABSENT;
    return cpu_avx2 == AVX2_PRESENT;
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
