#include "support/entry_points.h"

#include <pthread.h>
#include <stdint.h>

/* Enough for every wrapper in some forty libraries. Only the pages in use are ever read. */
#define COUNT 4096
#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

enum { CODE_BYTES = 16 };
_Static_assert(sizeof(struct entry_point) == CODE_BYTES, "the code steps through both arrays alike");

__attribute__((used)) _Thread_local const struct entry_point *entry_points_latest;
__attribute__((used)) struct entry_point entry_points[COUNT];
__attribute__((visibility("hidden"))) extern char entry_points_code[];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t used;

/*
 * Each entry point stores the address of its record in entry_points_latest, and jumps to the record's
 * function. C cannot promise a jump. No register that may carry an argument is touched.
 */
#if defined(__x86_64__)
#define SHARED_CODE                                   \
    "movq entry_points_latest@gottpoff(%rip), %r10\n" \
    "movq %r11, %fs:(%r10)\n"                         \
    "jmpq *(%r11)\n"
#define OWN_CODE                                 \
    "endbr64\n"                                  \
    "leaq entry_points + .Loffset(%rip), %r11\n" \
    "jmp .Lshared\n"
#elif defined(__aarch64__)
#define SHARED_CODE                                      \
    "mrs x17, tpidr_el0\n"                               \
    "adrp x9, :gottprel:entry_points_latest\n"           \
    "ldr x9, [x9, :gottprel_lo12:entry_points_latest]\n" \
    "str x16, [x17, x9]\n"                               \
    "ldr x17, [x16]\n"                                   \
    "br x17\n"
#define OWN_CODE                                    \
    "hint 34\n" /* bti c */                         \
    "adrp x16, entry_points + .Loffset\n"           \
    "add x16, x16, :lo12:entry_points + .Loffset\n" \
    "b .Lshared\n"
#else
#define SHARED_CODE "" /* imports.h finds no slot to put one in */
#define OWN_CODE ""
#endif

/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".Lshared:\n" SHARED_CODE
        ".balign 16\n"
        ".globl entry_points_code\n"
        ".hidden entry_points_code\n"
        "entry_points_code:\n"
        ".set .Loffset, 0\n"
        ".rept " TEXT(COUNT) "\n" OWN_CODE
        ".balign 16\n"
        ".set .Loffset, .Loffset + 16\n"
        ".endr\n"
        ".popsection\n");
/* clang-format on */

void *entry_points_get(const void *function, void *context)
{
    size_t i = 0;

    pthread_mutex_lock(&lock);
    while (i < used && (entry_points[i].function != function || entry_points[i].context != context))
        i++;
    if (i == used && i < COUNT)
        entry_points[used++] = (struct entry_point){function, context};
    pthread_mutex_unlock(&lock);
    return i < COUNT ? entry_points_code + i * CODE_BYTES : NULL;
}

void *entry_points_context(const void *address)
{
    const uintptr_t i = ((uintptr_t)address - (uintptr_t)entry_points_code) / CODE_BYTES;
    return i < COUNT ? entry_points[i].context : NULL;
}
