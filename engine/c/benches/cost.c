/* What recording costs the game's thread, beside a memcpy of the same bytes. It needs glibc, whose
 * allocator it counts. Usage: cost FOLDER
 *
 * Each frame sleeps, and then runs four steps, as a short rollback does. A step changes the state,
 * and either records it or copies it into a ring of saves. The two take turns by frame. */
#include <retick.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { FRAMES = 120, WARM_FRAMES = 20, STEPS = 4, SAVES = 8, WORDS = 50 };

struct thing { int32_t words[WORDS]; };

RETICK_STRUCT(thing_table, struct thing)
    RETICK_ARRAY(words) RETICK_INT(words[0])
RETICK_END

struct world { struct thing *things; size_t count; int is_objects; };

static __thread long allocations;
/* NOLINTNEXTLINE: these are glibc's own names. */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }

static void show(retick_state *state, const void *game) {
    const struct world *world = game;
    if (!world->is_objects) {
        RETICK_ITEMS(state, "things", world->things, world->count, thing_table);
        return;
    }
    retick_objects(state, "things", thing_table);
    for (size_t i = 0; i < world->count; i++) RETICK_OBJECT(state, i, &world->things[i]);
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *all, size_t count) {
    qsort(all, count, sizeof *all, ascending);
    return all[count / 2];
}

/* Says whether the recording succeeded, and allocated nothing once it was warm. */
static int measure(const char *folder, uint32_t slot, size_t count, int is_objects) {
    struct world world = {calloc(count, sizeof(struct thing)), count, is_objects};
    const size_t bytes = count * sizeof(struct thing);
    char *saves = calloc(SAVES, bytes);
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    if (!world.things || !saves) exit(2);
    retick_settings settings = {.game = "cost", .folder = folder, .slot = slot, .state = show, .input = retick_int};
    retick_recorder *recorder = retick_start(&settings, &world);
    double times[2][FRAMES * STEPS];
    size_t samples[2] = {0, 0}, saved = 0;

    for (int frame = -2 * WARM_FRAMES; frame < 2 * FRAMES; frame++) {
        const int records = frame & 1, inputs[2] = {frame, 0};
        const struct timespec rest = {0, 8000000};
        nanosleep(&rest, NULL);
        if (frame == 0) allocations = 0;
        for (int step = 0; step < STEPS; step++) {
            for (size_t i = 0; i < count; i++) world.things[i].words[i % WORDS]++;
            const double before = nanoseconds(), began = nanoseconds();
            if (records) {
                retick_begin(recorder, inputs, sizeof inputs[0], 2);
                retick_end(recorder, &world);
            } else {
                copy(saves + saved++ % SAVES * bytes, world.things, bytes);
            }
            /* Less what reading the clock takes. */
            const double time = nanoseconds() - began - (began - before);
            if (frame >= 0) times[records][samples[records]++] = time;
        }
    }
    const long made = allocations;
    const double copied = median(times[0], samples[0]), recorded = median(times[1], samples[1]);
    const double allowed = 2 * copied + (is_objects ? 20.0 * (double)count : 0);
    printf("%8zu %8zu %10.0f %10.0f %7.2f %10.0f %12ld\n", bytes, is_objects ? count : 0, copied, recorded,
           recorded / copied, allowed, made);
    free(world.things), free(saves);
    return retick_finish(&recorder) == 0 && made == 0;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    printf("   bytes  objects  memcpy ns  record ns   ratio  2x + 20 n  allocations\n");
    return !(measure(argv[1], 0, 1, 0) && measure(argv[1], 1, 25, 0) && measure(argv[1], 2, 500, 0) &&
             measure(argv[1], 3, 500, 1) && measure(argv[1], 4, 2500, 0));
}
