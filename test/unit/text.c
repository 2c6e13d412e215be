/* Any name becomes one printable word, from which the name can be recovered. */
#include "support/text.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 3000 };

static void known_names(void **unused)
{
    static const char *const cases[][2] = {
        {"/group/p", "/group/p"},
        {"temp\xc3\xa9rature\xf0\x9f\x8c\x8a", "temp\xc3\xa9rature\xf0\x9f\x8c\x8a"},
        {"", "\"\""},
        {"a b=c", "\"a b=c\""},
        {"\"\\", "\"\\\"\\\\\""},
        {"\n\x1b[2J\x7f", "\"\\x0a\\x1b[2J\\x7f\""},
        {"\xc2\x9b", "\"\\xc2\\x9b\""},                   /* a control beyond ASCII */
        {"\xe2\x80\xa8", "\"\\xe2\\x80\\xa8\""},          /* the line separator */
        {"\xc0\xaf", "\"\\xc0\\xaf\""},                   /* overlong */
        {"\xed\xa0\x80", "\"\\xed\\xa0\\x80\""},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\"\\xf4\\x90\\x80\\x80\""}, /* beyond Unicode */
        {"\xe2\x82", "\"\\xe2\\x82\""},                   /* cut short */
    };

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(text_word(cases[i][0]).text, cases[i][1]);
}

static void unquote(const char *word, char *name)
{
    const bool quoted = *word == '"';

    for (word += quoted; *word && *word != '"'; word++) {
        assert_true(quoted || !strchr(" =\\", *word));
        if (word[0] == '\\' && word[1] == 'x') {
            *name++ = (char)strtol((char[]){word[2], word[3], '\0'}, NULL, 16);
            word += 3;
        } else {
            word += *word == '\\';
            *name++ = *word;
        }
    }
    *name = '\0';
    assert_string_equal(word, quoted ? "\"" : "");
}

static void assert_printable(const char *text)
{
    for (size_t length; *text; text += length) {
        length = text_printable_bytes(text);
        assert_in_range(length, 1, 4);
    }
}

static void any_name_comes_back_whole_or_visibly_cut(void **unused)
{
    static const char common[] = "ab\"\\ \xf0\x9f\x8c\x8a";

    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t length = draw(draw(2) ? 8 : TEXT_WORD_BYTES + 20);
        const uint64_t variety = draw(sizeof common);
        char *name = (char *)guarded_create(length + 1);
        char recovered[TEXT_WORD_BYTES];

        for (size_t i = 0; i < length; i++)
            name[i] = (char)(variety ? (uint64_t)common[i % variety] : draw_between(1, UINT8_MAX));
        name[length] = '\0';

        const struct text_word word = text_word(name);
        assert_non_null(memchr(word.text, '\0', sizeof word.text));
        assert_printable(word.text);
        unquote(word.text, recovered);
        if (strcmp(recovered, name) != 0) {
            const size_t kept = strlen(recovered) - strlen("...");
            assert_true(strlen(word.text) > TEXT_WORD_BYTES - 10);
            assert_string_equal(recovered + kept, "...");
            assert_memory_equal(recovered, name, kept);
        }
        guarded_destroy(name, length + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_names),
        cmocka_unit_test(any_name_comes_back_whole_or_visibly_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
