/* A game that plays one demo: game FOLDER SLOT [sound|echo|clock|flag|wind|seed]. Its tables are written by
 * `retick describe`. The tests edit the lines that have a comment. */
#include <retick.h>
#include <string.h>
#include <unistd.h>

typedef int32_t fixed_t;

struct thing {
    struct thing *next;
    uint32_t serial;
    fixed_t height, speed;
    int32_t timer, health;
    unsigned is_seen : 1, is_hurt : 1;
};

struct world { uint32_t seed, looks, serials, a, b, c, d, e, wind; struct thing *things; };

#ifdef TABLES
#include TABLES
#else
#define thing_table NULL
#define world_table NULL
#endif

static const char *option = "";
static struct thing pool[8];

static int has(const char *name) { return strcmp(option, name) == 0; }

static uint32_t roll(struct world *world) {
    world->seed = world->seed * 69069 + 1;
    return world->seed >> 28;
}

static void spawn(struct world *world) {
    struct thing *thing = &pool[world->serials];
    thing->serial = ++world->serials; /* made */
    thing->height = 100 << 16;
    thing->speed = 0;
    thing->timer = 0; /* timer */
    thing->health = 50;
    thing->is_seen = thing->is_hurt = 0;
    thing->next = world->things;
    world->things = thing;
}

static void move(struct world *world, struct thing *thing, int tick) {
    thing->health += (int32_t)roll(world);
    if (tick == 20 && has("sound")) (void)roll(world); /* sound */
    if (tick == 20 && has("clock")) thing->timer = getpid(); /* clock */
    thing->is_seen = (unsigned)tick & 1;
    if (tick == 20 && has("flag")) thing->is_hurt = 1; /* flag */
    if (tick >= 20) thing->speed -= 1 << 16; /* gravity */
    thing->height += thing->speed;
}

__attribute__((noinline)) static uint32_t roll_for_looks(struct world *world) {
    return world->looks = world->looks * 5 + 1;
}

static void play_sounds(struct world *world, int tick) {
    if (tick == 20 && has("echo")) (void)roll_for_looks(world); /* echo */
}

static void step(struct world *world, int tick) {
    if (tick % 8 == 1) spawn(world);
    for (struct thing *thing = world->things; thing; thing = thing->next) move(world, thing, tick);
    play_sounds(world, tick);
    if (tick == 20 && has("wind")) *(volatile uint32_t *)&world->wind = 3; /* wind */
    world->a = world->b = world->c = world->d = world->e = *(volatile uint32_t *)&world->wind;
}

static void show(retick_state *state, const void *game) {
    const struct world *world = game;
    RETICK_VALUE(state, "", world, world_table);
    retick_objects(state, "all", thing_table);
    for (const struct thing *thing = world->things; thing; thing = thing->next) {
        RETICK_OBJECT(state, thing->serial, thing);
    }
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    if (argc > 3) option = argv[3];
    const uint32_t slot = argv[2][0] == '1';
    const retick_settings settings = {.game = "demo", .folder = argv[1], .match_id = 1, .slot = slot,
                                      .state = show, .input = retick_int};
    /* What an allocator leaves behind. */
    memset(&pool[1], slot ? 0x11 : 0x22, sizeof pool - sizeof pool[0]);
    /* So large that its memory is not mapped when the program starts. */
    struct world *world = calloc(1, 1 << 20);
    world->seed = 7;
    if (has("seed")) world->seed = 8; /* seed */
    retick_recorder *recorder = retick_start(&settings, world);
    for (int tick = 1; tick <= 30; tick++) {
        retick_begin(recorder, &tick, sizeof tick, 1);
        step(world, tick);
        retick_end(recorder, world);
    }
    free(world);
    return retick_finish(&recorder) != 0;
}
