/* Plays one match on two peers, and records both into the folder that it is given. */
#include <retick.h>
#include <stdio.h>

struct ship { int32_t x, y; uint8_t health; };
struct world { uint32_t seed; struct ship ships[2]; };

RETICK_STRUCT(ship_table, struct ship)
    RETICK_INT(x)
    RETICK_INT(y)
    RETICK_UINT(health)
RETICK_END

RETICK_STRUCT(world_table, struct world)
    RETICK_UINT(seed)
    RETICK_ARRAY(ships) RETICK_FIELD(ships[0], ship_table)
RETICK_END

static retick_recorder *recorder;

static void show(retick_state *state, const void *world) {
    RETICK_VALUE(state, "", (const struct world *)world, world_table);
}

static uint32_t roll(struct world *world) { return (world->seed = world->seed * 69069 + 1) >> 30; }
#define roll(world) RETICK_DRAW(recorder, "seed", roll(world))

static void step(struct world *world, const int8_t inputs[2], int has_sound) {
    for (int i = 0; i < 2; i++) {
        world->ships[i].x += inputs[i];
        world->ships[i].y += (int32_t)roll(world);
    }
    if (world->ships[0].x == 42 && has_sound) printf("beep %u\n", (unsigned)roll(world)); /* the bug */
}

static int play(const char *folder, uint32_t slot) {
    struct world world = {7, {{0, 0, 100}, {90, 0, 100}}};
    retick_settings settings = {.game = "minimal", .folder = folder, .match_id = 1, .slot = slot,
                                .state = show, .input = retick_int};
    recorder = retick_start(&settings, &world);
    for (int tick = 1; tick <= 60; tick++) {
        const int8_t inputs[2] = {1, -1};
        retick_observe(recorder, &world);
        retick_begin(recorder, inputs, sizeof inputs[0], 2);
        step(&world, inputs, slot == 1);
        retick_end(recorder, &world);
    }
    return retick_finish(&recorder);
}

int main(int argc, char **argv) {
    if (argc == 2) return play(argv[1], 0) != 0 || play(argv[1], 1) != 0;
    (void)fputs("usage: minimal FOLDER\n", stderr);
    return 2;
}
