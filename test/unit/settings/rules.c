/* A rule means what its writer meant, or is refused with the cause. */
#include "support/settings/rules.h"

#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void parse(struct rules *rules, const char *text)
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
        parse(&rules, cases[i].text);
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

static bool applies(const char *pattern, const char *words, const char *file, const char *dataset)
{
    struct rules rules = {0};
    char text[512];

    snprintf(text, sizeof text, "%s %s", pattern, words);
    parse(&rules, text);
    const bool matches = rule_pattern_matches_file(&rules.items[0].pattern, file) &&
                         rules_match_dataset(&rules.items[0], dataset);
    rules_free(&rules);
    return matches;
}

static void expect(bool is_expected, const char *pattern, const char *words, const char *file,
                   const char *dataset)
{
    if (applies(pattern, words, file, dataset) != is_expected)
        fail_msg("%s %s: %s:%s", pattern, words, file, dataset);
}

static void datasets_as_people_name_them(void **unused)
{
    static const char *const same[] = {"/state/t",
                                       "state/t",
                                       "./state/t",
                                       "//state//t",
                                       "/state/./t",
                                       "/state/",
                                       "state/.",
                                       "/",
                                       ".",
                                       "r.h5:/",
                                       "r.h5::/state/t",
                                       "r.h5://state/t",
                                       "r.h5:/state/",
                                       "*/[[:alpha:]]",
                                       "r.h5:/state/[],t]",
                                       "*.h5:*/t"};
    static const char *const groups[] = {"/state", "state", "r.h5:/stat?"};

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        expect(true, same[i], "keep_bits=9", "r.h5", "/state/t");
        expect(true, same[i], "disable=yes", "r.h5", "/./state//t");
    }
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        expect(true, groups[i], "disable=yes", "r.h5", "/state/t");
        expect(true, groups[i], "keep_bits=all", "r.h5", "/state/t");
        expect(false, groups[i], "keep_bits=9", "r.h5", "/state/t");
        expect(false, groups[i], "disable=no", "r.h5", "/state/t");
        expect(false, groups[i], "disable=yes", "r.h5", "/states/t");
    }
    expect(false, "/state/", "disable=yes", "r.h5", "/states/t");
    expect(true, "r.h5:/", "disable=yes", "r.h5", "");
    expect(true, "r.h5:2m", "disable=yes", "r.h5", "/2m");
    expect(true, "wrf_00\\:00:/a\\,b\\$\\:", "disable=yes", "wrf_00:00", "/a,b$:");
    expect(true, "/copy\\.h5/t", "disable=yes", "r.h5", "/copy.h5/t");
    expect(true, "/t.ncep", "disable=yes", "r.h5", "/t.ncep");
}

/* In a folder with run/out/r.h5, a link scratch to run, and a link run/out/last.h5 to ../../elsewhere. */
static void files_as_people_name_them(void **unused)
{
    static const char *const names[] = {"out/r.h5", "./out//r.h5", "../scratch/out/r.h5", "ufs:out/r.h5"};
    static const char *const same[] = {"r.h5",  "./r.h5", "out/r.h5",  "./out/r.h5",      "out//r.h5",
                                       "out/",  "./",     "run/out/*", "../run/out/r.h5", "../scratch/*/r.h5",
                                       "*/out/"};
    static const char *const other[] = {"out", "ut/r.h5", "/out/r.h5", "run/r.h5", "../r.h5", "../other/"};
    char folder[] = "rules.XXXXXX", pattern[512];

    (void)unused;
    assert_false(!mkdtemp(folder) || chdir(folder) || mkdir("run", 0700) || mkdir("run/out", 0700) ||
                 symlink("run", "scratch") || fclose(fopen("elsewhere", "w")) || chdir("run") ||
                 fclose(fopen("out/r.h5", "w")) || symlink("../../elsewhere", "out/last.h5"));
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        for (size_t i = 0; i < COUNT_OF(same); i++) {
            snprintf(pattern, sizeof pattern, "%s:*", same[i]);
            expect(true, pattern, "keep_bits=9", names[name], "/t");
        }
        for (size_t i = 0; i < COUNT_OF(other); i++) {
            snprintf(pattern, sizeof pattern, "%s:*", other[i]);
            expect(false, pattern, "disable=yes", names[name], "/t");
        }
        expect(true, "../scratch/out:*", "disable=yes", names[name], "/t");
        expect(false, "../scratch/out:*", "keep_bits=9", names[name], "/t");
    }
    expect(true, "run/out/last.h5:*", "disable=yes", "out/last.h5", "/t");
    expect(true, "run/out/absent.h5:*", "disable=yes", "out/absent.h5", "/t");
    expect(false, "./:*", "keep_bits=9", "../elsewhere", "/t");
    assert_int_equal(chdir("out"), 0);
    expect(true, "r.h5:*", "disable=yes", "ufs:r.h5", "/t");
    assert_false(unlink("r.h5") || unlink("last.h5") || chdir("../..") || rmdir("run/out") || rmdir("run") ||
                 unlink("scratch") || unlink("elsewhere") || chdir("..") || rmdir(folder));
}

static void what_cannot_match_is_refused(void **unused)
{
    static const char *const cases[][2] = {
        {"r.h5", "add :*"},
        {"r.nc*", "add :*"},
        {"r.NC.0001", "add :*"},
        {"r.h5/state/t", "FILE:DATASET"},
        {"/state/t:r.h5", "after the colon"},
        {"$OUT/r.h5:*", "not expanded"},
        {"${OUT}/r.h5:*", "not expanded"},
        {"`pwd`/r.h5:*", "not expanded"},
        {"~/r.h5:*", "not expanded"},
        {"r.h5:/$NAME", "not expanded"},
        {"lat,lon", "a rule for each"},
        {"{lat,lon}", "a rule for each"},
        {"a.h5|b.h5:*", "a rule for each"},
        {"r_{step}.h5:*", "a rule for each"},
        {"r_%04d.h5:*", "use *"},
        {"wrfrst_00:00:00:*", "between digits"},
        {"/obs/12:00", "between digits"},
        {"lustre:/out/r.h5:*", "second colon"},
        {"file:///out/r.h5:*", "second colon"},
        {"r.h5:::t", "second colon"},
        {"out\\r.h5:*", "use /"},
        {"out\\*.h5:*", "use /"},
        {"/t\\", "use /"},
        {"^r.*:*", "regular expression"},
        {".*temp", "regular expression"},
        {"!r.h5:*", "negate"},
        {"/t[0", "not closed"},
        {"/a/../t", "no .."},
        {"r.h5:", "empty"},
        {":/t", "empty"},
        {"r.h5::", "empty"},
        {"\"\"", "empty"},
        {"\"r.h5 : /t\"", "with a space"},
        {"r.h5:'/t'", "double quotes"},
        {"\u2018/t\u2019", "curly"},
        {"\u200br.h5:*", "invisible"},
    };
    char text[128];

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        snprintf(text, sizeof text, "* keep_bits=9\n%s disable=yes", cases[i][0]);
        refuse(text, cases[i][1]);
    }
}

static void an_exclusion_that_a_later_rule_undoes_is_refused(void **unused)
{
    static const char *const undone[] = {
        "/lat keep_bits=all\n* keep_bits=9", "r.h5:* keep_bits=all\n*:/* keep_bits=9",
        "r.h5:/lat keep_bits=all\nr.h5:* keep_bits=9", "r.h5:* disable=yes\n* disable=no"};
    static const char *const standing[] = {
        "r.h5:* disable=yes\n* keep_bits=9", "* keep_bits=all\n* keep_bits=9",
        "* disable=yes\nh.h5:* disable=no", "r.h5:/lat keep_bits=all\nh.h5:* keep_bits=9",
        "* keep_bits=all\n/t keep_bits=9"};

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(undone); i++)
        refuse(undone[i], "line 2: it undoes all of line 1");
    for (size_t i = 0; i < COUNT_OF(standing); i++) {
        struct rules rules = {0};
        parse(&rules, standing[i]);
        rules_free(&rules);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_values_as_people_type_them),
        cmocka_unit_test(datasets_as_people_name_them),
        cmocka_unit_test(files_as_people_name_them),
        cmocka_unit_test(what_cannot_match_is_refused),
        cmocka_unit_test(an_exclusion_that_a_later_rule_undoes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
