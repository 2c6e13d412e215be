/* A rule means what its writer meant, or is refused with the cause. */
#include "support/settings/rules.h"

#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static void accept(struct rules *rules, const char *text)
{
    struct failure failure = {0};

    if (!rules_parse(rules, text, strlen(text), &failure))
        fail_msg("%s: %s", text, failure.cause);
}

static void refuse(const char *text, const char *cause)
{
    struct failure failure = {0};
    struct rules rules = {0};

    if (rules_parse(&rules, text, strlen(text), &failure) || !strstr(failure.cause, cause))
        fail_msg("%s: %s", text, failure.failed ? failure.cause : "accepted");
}

static void missing_values_as_people_type_them(void **unused)
{
    static const struct {
        const char *text;
        struct missing_values expected;
    } cases[] = {
        {"* missing=-999,1e20,9.96921e36f,-9.99E+33", {4, {-999, 1e20, 9.96921e36F, -9.99e33}}},
        {"* Missing = -999.f , 1.e+20F keep_bits=9", {2, {-999, 1e20F}}},
        {"* missing=\"1.d20, -1D-3, +.5, 0x1.dp3\"", {4, {1e20, -1e-3, 0.5, 0x1.dp3}}},
        {"* missing=NaN,NaNf,-inf,1e-40f", {1, {1e-40F}}},
        {"* missing=1\n* missing=None", {0}},
        {"* missing=1,2,3,4,5,6,7,8", {8, {1, 2, 3, 4, 5, 6, 7, 8}}},
    };
    static const char *const bad[] = {"",      "1,", ",1",  "1 2",  "1;2",   "1e",     "1e999",
                                      "1e39f", "f",  "1ff", "-9 9", "1_000", "1e-999", "1,2,3,4,5,6,7,8,9"};
    char text[64];

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct dataset_settings settings = {0};
        struct rules rules = {0};
        accept(&rules, cases[i].text);
        for (size_t each = 0; each < rules.count; each++)
            rules_apply(&rules.items[each], &settings);
        assert_int_equal(settings.missing.count, cases[i].expected.count);
        assert_memory_equal(settings.missing.values, cases[i].expected.values,
                            sizeof settings.missing.values);
        rules_free(&rules);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        snprintf(text, sizeof text, "* missing=%s", bad[i]);
        refuse(text, "expected up to 8 numbers");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(missing_values_as_people_type_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
