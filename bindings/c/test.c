/* Each promise of the header. */
#include <assert.h>
#include <minke.h>
#include <string.h>

#define FAILS(call, code, words) assert((call) == (code) && strstr(minke_error_message(), words))

/* The context holds how many more occurrences are wanted, and the sum of their starts. */
static int take(void *context, size_t pattern, uint64_t start, uint64_t end) {
    uint64_t *state = context;
    assert(pattern == 0 && end == start + 5);
    state[1] += start;
    return --state[0] == 0;
}

int main(void) {
    minke_matcher *matcher;
    minke_stream *stream;
    minke_pattern bad[] = {{"a", 1, 0}, {"", 0, 0}, {NULL, 1, 0}, {"a", 1, 6}};
    assert(!strcmp(minke_error_message(), ""));
    FAILS(minke_build(bad, 2, &matcher), MINKE_ERROR_PATTERN, "pattern 1 is empty");
    assert(!matcher);
    FAILS(minke_build(bad + 2, 1, &matcher), MINKE_ERROR_ARGUMENT, "in pattern 0, `bytes` is NULL");
    FAILS(minke_build(bad + 3, 1, &matcher), MINKE_ERROR_ARGUMENT, "unknown flags");
    FAILS(minke_build(NULL, 1, &matcher), MINKE_ERROR_ARGUMENT, "`patterns` is NULL");
    FAILS(minke_build(bad, 1, NULL), MINKE_ERROR_ARGUMENT, "`matcher` is NULL");
    FAILS(minke_scan(NULL, "", 0, take, NULL), MINKE_ERROR_ARGUMENT, "`matcher` is NULL");
    FAILS(minke_stream_open(NULL, &stream), MINKE_ERROR_ARGUMENT, "`matcher` is NULL");
    FAILS(minke_stream_feed(NULL, "", 0, take, NULL), MINKE_ERROR_ARGUMENT, "`stream` is NULL");
    minke_matcher_free(NULL);
    minke_stream_free(NULL);

    assert(minke_build_phrases("# fish\n krill \n", 15, &matcher) == MINKE_OK);
    FAILS(minke_scan(matcher, "", 0, NULL, NULL), MINKE_ERROR_ARGUMENT, "`on_match` is NULL");
    FAILS(minke_scan(matcher, "", (size_t)-1, take, NULL), MINKE_ERROR_ARGUMENT, "cannot have a length");
    assert(minke_scan(matcher, NULL, 0, take, NULL) == MINKE_OK);
    uint64_t all[] = {9, 0}, one[] = {1, 0}, fed[] = {9, 0};
    assert(minke_scan(matcher, ".KRILL krill", 12, take, all) == MINKE_OK && all[0] == 7 && all[1] == 8);
    assert(minke_scan(matcher, ".KRILL krill", 12, take, one) == MINKE_STOPPED && one[0] == 0);

    assert(minke_stream_open(matcher, &stream) == MINKE_OK);
    minke_matcher_free(matcher);
    for (const char *byte = ".KRILL krill"; *byte; byte++)
        assert(minke_stream_feed(stream, byte, 1, take, fed) == MINKE_OK);
    assert(!memcmp(fed, all, sizeof all));
    minke_stream_free(stream);
}
