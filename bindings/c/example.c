/* Prints where words occur in standard input: example whale krill < book.txt */
#include <inttypes.h>
#include <minke.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print(void *words, size_t pattern, uint64_t start, uint64_t end) {
    return printf("%s at %" PRIu64 "..%" PRIu64 "\n", ((char **)words)[pattern], start, end) < 0;
}

int main(int argc, char **argv) {
    minke_pattern *patterns = calloc(argc, sizeof *patterns);
    for (int i = 1; patterns && i < argc; i++)
        patterns[i - 1] = (minke_pattern){argv[i], strlen(argv[i]), MINKE_CASELESS};

    minke_matcher *matcher;
    minke_stream *stream = NULL;
    int status = minke_build(patterns, argc - 1, &matcher);
    if (status == MINKE_OK)
        status = minke_stream_open(matcher, &stream);

    char piece[4096];
    for (size_t length; status == MINKE_OK && (length = fread(piece, 1, sizeof piece, stdin));)
        status = minke_stream_feed(stream, piece, length, print, argv + 1);
    if (status < 0)
        fprintf(stderr, "%s\n", minke_error_message());

    minke_stream_free(stream);
    minke_matcher_free(matcher);
    free(patterns);
    return status < 0;
}
