/* minke: finds every occurrence of many literals in one pass.
 *
 * A matcher never changes, and any number of threads may use it at once. A stream is for one thread at a time.
 * A pointer to bytes may be NULL if its length is 0. A search takes about 80 KiB of stack.
 */
#ifndef MINKE_H
#define MINKE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What every call returns. Errors are negative, and later versions may add some. */
enum {
    MINKE_OK = 0,
    MINKE_STOPPED = 1,          /* The callback ended the search. */
    MINKE_ERROR_ARGUMENT = -1,  /* A null pointer, an impossible length or an unknown flag. */
    MINKE_ERROR_PATTERN = -2,   /* A pattern is empty, or all together pass 256 MiB. */
    MINKE_ERROR_INTERNAL = -3   /* A fault in minke. */
};

/* The pattern's ASCII letters match in either case. */
#define MINKE_CASELESS 1u

typedef struct minke_matcher minke_matcher;
typedef struct minke_stream minke_stream;

typedef struct {
    const void *bytes;
    size_t length;
    uint32_t flags;
} minke_pattern;

/* Gets each occurrence once, in no order: its pattern's index, its first byte, and one past its last.
 * It returns 0 to go on. It must not leave by longjmp or an exception, or use the stream that is being fed. */
typedef int (*minke_on_match)(void *context, size_t pattern, uint64_t start, uint64_t end);

/* Each copies what it needs, and sets *matcher, to NULL on failure. */
int minke_build(const minke_pattern *patterns, size_t count, minke_matcher **matcher);
/* The same for the text of a file for ModSecurity's @pmFromFile. */
int minke_build_phrases(const void *text, size_t length, minke_matcher **matcher);
void minke_matcher_free(minke_matcher *matcher);

int minke_scan(const minke_matcher *matcher, const void *bytes, size_t length, minke_on_match on_match, void *context);

/* Input that comes in pieces. Offsets count from its start, and how it is cut makes no difference.
 * A stream may outlive its matcher. A stop skips only the rest of that piece's occurrences. */
int minke_stream_open(const minke_matcher *matcher, minke_stream **stream);
int minke_stream_feed(minke_stream *stream, const void *bytes, size_t length, minke_on_match on_match, void *context);
void minke_stream_free(minke_stream *stream);

/* The cause of this thread's last error, valid until its next. Never NULL. */
const char *minke_error_message(void);

#ifdef __cplusplus
}
#endif
#endif
