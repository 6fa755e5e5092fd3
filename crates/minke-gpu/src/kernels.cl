// Finds literals, or runs regexes, in a batch of buffers. `tables/` builds what these read.
// The host defines KERNEL, FILTER_MEMORY, FILTER_BITS, ITEM_BYTES, VECTOR_LOADS and IMAGE_WIDTH.

#define AHO_CORASICK 0
#define PFAC 1
#define DFC 2
#define HYBRID 3

#define IN_GLOBAL 0
#define IN_LOCAL 1
#define IN_IMAGE 2

#define MULTIPLIER 0x9e3779b1u
#define TOP_BIT 0x80000000u
#define PAIR_WORDS 2048u
#define FILTER_WORDS (PAIR_WORDS + (1u << FILTER_BITS) / 32)

// A table starts with these words. Most say where a part is, in words from the table's start.
enum { FILTERS, RECORDS, ROOT, EDGES, EDGE_SHIFT, CLASSES, WIDTH, ROWS, IS_WIDE, FIRST_MATCHING, DEPTHS, BUCKETS };

// One buffer and its table. Jobs are sorted by their first work-item.
typedef struct { uint first_item, start, end, table, index; } Job;

// A literal. `text` is 0 if reaching the record proves the match. The top bit of `id` means either case.
typedef struct { uint id, length, text, next; } Record;

typedef struct {
    global const uint *table;
    global const uchar *bytes;
    uint length, job;
    // A count, and then three words for each match. Past `room` it only counts, and past `most` not even that.
    global uint *found;
    uint room, most;
} Scene;

inline uint fold(uint byte) { return byte - 'A' < 26u ? byte | 0x20 : byte; }

// Runs the statements for each `byte` at `at` from `from` up to `to`.
#if VECTOR_LOADS
#define EACH_BYTE(from, to, ...)                                              \
    for (uint base = (from); base < (to); base += 16) {                       \
        uchar16 loaded = vload16(0, bytes + base);                            \
        ulong low = as_ulong(loaded.lo), high = as_ulong(loaded.hi);          \
        for (uint at = base; at < min(base + 16, (to)); at++) {               \
            uint byte = low & 0xff;                                           \
            low = low >> 8 | high << 56;                                      \
            high >>= 8;                                                       \
            __VA_ARGS__                                                       \
        }                                                                     \
    }
#else
#define EACH_BYTE(from, to, ...) for (uint at = (from); at < (to); at++) { uint byte = bytes[at]; __VA_ARGS__ }
#endif

inline Job job_of(global const Job *jobs, uint count, uint item) {
    uint low = 0;
    while (count > 1) {
        uint step = count / 2;
        low += jobs[low + step].first_item <= item ? step : 0;
        count -= step;
    }
    return jobs[low];
}

inline Record record_at(const Scene *scene, uint at) { return *(global const Record *)(scene->table + at); }

// Reports a record's literal if it is at `start`.
inline void verify(const Scene *scene, Record record, uint start) {
    if (record.length > scene->length - start) return;
    global const uchar *text = (global const uchar *)(scene->table + record.text);
    for (uint at = 0; record.text && at < record.length; at++) {
        uint byte = scene->bytes[start + at];
        if ((record.id & TOP_BIT ? fold(byte) : byte) != text[at]) return;
    }
    if (*(volatile global uint *)scene->found > scene->most) return;
    uint slot = atomic_inc(scene->found);
    if (slot < scene->room) vstore3((uint3)(scene->job, record.id & ~TOP_BIT, start + record.length), slot, scene->found + 1);
}

inline void verify_chain(const Scene *scene, uint at, uint start) {
    while (at) {
        Record record = record_at(scene, at);
        verify(scene, record, start);
        at = record.next;
    }
}

// PFAC: follows the trie from `start` until it has no edge. A state's top bit says that literals end there.
inline void walk(const Scene *scene, uint start, uint first_byte) {
    global const uint *table = scene->table;
    uint state = table[table[ROOT] + first_byte];
    for (uint at = start + 1; state; at++) {
        if (state & TOP_BIT) verify_chain(scene, table[table[RECORDS] + (state & ~TOP_BIT)], start);
        if (at == scene->length) return;
        uint key = state << 8 | fold(scene->bytes[at]), shift = table[EDGE_SHIFT];
        uint2 edge;
        for (uint slot = key * MULTIPLIER >> shift;; slot = (slot + 1) & (~0u >> shift)) {
            edge = vload2(slot, table + table[EDGES]);
            if (edge.x == key || edge.x == 0) break;
        }
        state = edge.y;
    }
}

// DFC: the literals of one length class whose first bytes hash as `key` does.
inline void look_up(const Scene *scene, uint length_class, uint key, uint start) {
    global const uint *buckets = scene->table + BUCKETS + 2 * length_class;
    verify_chain(scene, scene->table[buckets[0] + (key * MULTIPLIER >> buckets[1])], start);
}

inline void aho_corasick(const Scene *scene, uint from, uint to) {
    global const uint *table = scene->table, *rows = table + table[ROWS];
    global const uchar *classes = (global const uchar *)(table + table[CLASSES]), *bytes = scene->bytes;
    uint state = 0, width = table[WIDTH], first_matching = table[FIRST_MATCHING], is_wide = table[IS_WIDE];
    EACH_BYTE(from, scene->length,
        // A match that starts later is the next work-item's.
        if (at >= to && table[table[DEPTHS] + state] <= at - to) return;
        uint cell = state * width + classes[byte];
        state = is_wide ? rows[cell] : ((global const ushort *)rows)[cell];
        for (uint next = state < first_matching ? 0 : table[table[RECORDS] + state]; next;) {
            Record record = record_at(scene, next);
            if (at + 1 - record.length < to) verify(scene, record, at + 1 - record.length);
            next = record.next;
        }
    )
}

#if FILTER_MEMORY == IN_IMAGE
#define IMAGE read_only image2d_t
constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
inline uint word_of(read_only image2d_t image, uint word) {
    uint4 texel = read_imageui(image, EXACT, (int2)(word / 4 % IMAGE_WIDTH, word / 4 / IMAGE_WIDTH));
    uint2 pair = word & 2 ? texel.hi : texel.lo;
    return word & 1 ? pair.y : pair.x;
}
#define FILTER_WORD(word) word_of(image, filters + (word))
#else
#define IMAGE global const uint *
#if FILTER_MEMORY == IN_LOCAL
#define FILTER_WORD(word) copy[word]
#else
#define FILTER_WORD(word) scene.table[filters + (word)]
#endif
#endif
#define PASSES(bit) (FILTER_WORD((bit) / 32) >> (bit) % 32 & 1)

kernel void find_literals(global const uint *tables, IMAGE image, global const uchar *input, global const Job *jobs,
                          global uint *found, uint job_count, uint room, uint most) {
    uint item = get_global_id(0);
    Job job = job_of(jobs, job_count, item);
    global const uchar *bytes = input + job.start;
    Scene scene = { tables + job.table, bytes, job.end - job.start, job.index, found, room, most };
    uint filters = scene.table[FILTERS];
#if FILTER_MEMORY == IN_LOCAL
    local uint copy[FILTER_WORDS];
    for (uint word = get_local_id(0); word < FILTER_WORDS; word += get_local_size(0)) copy[word] = scene.table[filters + word];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (item - job.first_item >= (scene.length + ITEM_BYTES - 1) / ITEM_BYTES) return;
    uint from = (item - job.first_item) * ITEM_BYTES, to = min(from + ITEM_BYTES, scene.length);

#if KERNEL == AHO_CORASICK
    aho_corasick(&scene, from, to);
#elif KERNEL == PFAC
    EACH_BYTE(from, to, walk(&scene, at, fold(byte));)
#else
    // The window holds four bytes from `at - 3` on. Those past the buffer can only add candidates.
    uint window = fold(bytes[from]) << 8 | fold(bytes[from + 1]) << 16 | fold(bytes[from + 2]) << 24;
    EACH_BYTE(from + 3, to + 3,
        window = window >> 8 | fold(byte) << 24;
        bool may_be_short = PASSES(window & 0xffff);
        bool may_be_long = PASSES(32 * PAIR_WORDS + (window * MULTIPLIER >> (32 - FILTER_BITS)));
        if (KERNEL == HYBRID && (may_be_short || may_be_long)) walk(&scene, at - 3, window & 0xff);
        if (KERNEL == DFC && may_be_short) look_up(&scene, 0, window & 0xff, at - 3);
        if (KERNEL == DFC && may_be_long) {
            uint next = fold(bytes[at + 1]) | fold(bytes[at + 2]) << 8 | fold(bytes[at + 3]) << 16 | fold(bytes[at + 4]) << 24;
            look_up(&scene, 1, window, at - 3);
            look_up(&scene, 2, window * MULTIPLIER + next, at - 3);
        }
    )
#endif
}

// One work-item for each buffer. State 0 can never match and state 1 has. The last class is the buffer's end.
kernel void match_regexes(global const uint *tables, global const uchar *input, global const Job *jobs,
                          global uint *verdicts, uint job_count) {
    if (get_global_id(0) >= job_count) return;
    Job job = jobs[get_global_id(0)];
    global const uint *table = tables + job.table;
    global const uchar *classes = (global const uchar *)(table + table[CLASSES]);
    global const ushort *rows = (global const ushort *)(table + table[ROWS]);
    uint state = table[ROOT], width = table[WIDTH];
    for (uint at = job.start; at < job.end && state > 1; at++) state = rows[state * width + classes[input[at]]];
    verdicts[job.index] = rows[state * width + width - 1] == 1;
}
