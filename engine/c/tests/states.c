/* Records states of every kind, for `run` to explain. Usage: states CASE FOLDER [ARGUMENT] */
#include "check.h"
#include "types.h"

extern uint64_t retick_watched[18];

struct node { uint32_t id; int32_t fuel; struct node *next; const struct unit *owner; };

RETICK_STRUCT(node_table, struct node)
    RETICK_UINT(id)
    RETICK_INT(fuel)
    RETICK_POINTER(next)
    RETICK_POINTER(owner)
RETICK_END

struct game { struct world world; struct node *nodes; struct node pool[3]; unsigned char save[2000]; };

static void show(retick_state *state, const void *shown) {
    const struct game *game = shown;
    RETICK_VALUE(state, "", &game->world, world_table);
    RETICK_VALUE(state, "save", &game->save, NULL);
    RETICK_ITEMS(state, "pool", game->pool, 3, node_table);
    retick_objects(state, "nodes", node_table);
    for (const struct node *node = game->nodes; node; node = node->next) RETICK_OBJECT(state, node->id, node);
}

static void think(void) {}

static void add_node(struct game *game, uint32_t id) {
    struct node *node = malloc(sizeof *node);
    CHECK(node != NULL);
    node->id = id, node->fuel = 50, node->next = game->nodes, node->owner = &game->world.units[1];
    game->nodes = node;
}

/* Whatever is not recorded is left as `garbage`. */
static struct game *new_game(int garbage) {
    struct game *game = malloc(sizeof *game);
    CHECK(game != NULL);
    memset(game, garbage, sizeof *game);
    struct world *world = &game->world;
    world->seed = 4000000000U, world->queued = 2, world->queue[0] = -1, world->queue[1] = 5;
    memcpy(world->name, "arena", 6);
    for (int i = 0; i < 3; i++) {
        struct unit *unit = &world->units[i];
        unit->team = (char)i, unit->mass = 1.25, unit->kind = i == 0 ? WALKER : i == 1 ? FLYER : GHOST;
        if (i == 1) unit->as.flyer.height = 3 << 15, unit->as.flyer.lift = 0.5F;
        else unit->as.walker.stride = -7;
        unit->alive = 1, unit->lean = -9, unit->mood = i == 0 ? 3 : 1, unit->wide = -70000;
        unit->target = i == 0 ? &world->units[2] : NULL, unit->frame = &frames[i], unit->think = think;
        game->pool[i] = (struct node){0, i, NULL, NULL};
    }
    for (int i = 0; i < 6; i++) world->grid[i / 3][i % 3] = (unsigned char)(250 + i);
    for (int i = 0; i < 2; i++) world->slots[i].item = (int16_t)i, world->slots[i].count = -5000000000;
    world->shots[0].live = true, world->shots[0].x = 9, world->shots[0].speed = 640, world->shots[1].live = false;
    world->chosen = game;
    memcpy(world->blob, "bytes", 5);
    memset(game->save, 1, sizeof game->save);
    game->nodes = NULL;
    add_node(game, 10), add_node(game, 11);
    return game;
}

static void free_game(struct game *game) {
    for (struct node *node = game->nodes, *next; node; node = next) next = node->next, free(node);
    free(game);
}

static void plant(struct game *game, const char *fault) {
    struct world *world = &game->world;
    if (!strcmp(fault, "bits")) world->units[2].lean = 6;
    if (!strcmp(fault, "enum")) world->units[0].kind = GHOST;
    if (!strcmp(fault, "union")) world->units[1].as.flyer.height = 1 << 14;
    if (!strcmp(fault, "grid")) world->grid[1][2] = 0;
    if (!strcmp(fault, "text")) world->name[0] = '\xe4';
    if (!strcmp(fault, "buffer")) game->save[1234] = 2;
    if (!strcmp(fault, "pool")) game->pool[1].fuel = 8;
    if (!strcmp(fault, "object")) game->nodes->next->fuel = 0;
    if (!strcmp(fault, "pointer")) game->nodes->owner = &world->units[2];
    if (!strcmp(fault, "count")) world->queued = 1;
}

static retick_recorder *start(const struct game *game, uint32_t slot) {
    retick_settings settings = {.game = "states", .folder = folder, .slot = slot, .state = show};
    return retick_start(&settings, game);
}

static void step(retick_recorder *recorder, struct game *game, const char *fault) {
    const uint16_t inputs[2] = {1, 2};
    retick_begin(recorder, inputs, sizeof inputs[0], 2);
    game->world.seed++, game->world.units[0].mass *= 2;
    if (retick_tick(recorder) == 3) add_node(game, 12);
    if (retick_tick(recorder) == 5) plant(game, fault);
    retick_end(recorder, game);
}

/* The second peer has other garbage and other addresses, and the fault that the argument names. */
static void play(uint32_t slot) {
    struct game *game = new_game(slot == 0 ? 0 : 0xa5);
    retick_recorder *recorder = start(game, slot);
    for (int tick = 1; tick <= 8; tick++) step(recorder, game, slot == 0 ? "" : argument);
    CHECK(retick_finish(&recorder) == 0);
    free_game(game);
}

static void first(void) { play(0); }
static void second(void) { play(1); }

static void expect_pause(uint64_t tick, uint64_t flags, const void *at, size_t size, uint64_t mask, uint64_t kind) {
    const uint64_t words[6] = {tick, flags, (uintptr_t)at, size, mask, kind};
    for (int i = 0; i < 6; i++) CHECK(retick_watched[i] == words[i]);
}

/* RETICK_WATCH names tick 3, and the field that the argument stands for. */
static void watched(void) {
    struct game *game = new_game(0);
    const struct unit *units = game->world.units;
    retick_settings settings = {.game = "states", .folder = folder, .state = show, .keep_last = 1};
    retick_recorder *recorder = retick_start(&settings, game);
    step(recorder, game, "");
    expect_pause(0, 0, NULL, 0, 0, 0);
    step(recorder, game, "");
    if (!strcmp(argument, "born")) expect_pause(2, 1, NULL, 0, 0, 0);
    if (!strcmp(argument, "moved")) expect_pause(2, 1, &game->nodes->fuel, 4, UINT32_MAX, 1);
    retick_observe(recorder, game);
    CHECK(retick_watched[0] == 2 && retick_watched[1] == 0);
    retick_begin_with(recorder, "ab", 1, 2, 2, 0);
    add_node(game, 12);
    retick_end(recorder, game);
    const struct node *born = game->nodes, *moved = born->next;
    if (!strcmp(argument, "born")) expect_pause(3, 3, &born->fuel, 4, UINT32_MAX, 1);
    else if (!strcmp(argument, "moved")) expect_pause(3, 3, &moved->fuel, 4, UINT32_MAX, 1);
    else if (!strcmp(argument, "float")) expect_pause(3, 3, &units[1].as.flyer.lift, 4, UINT32_MAX, 0);
    else if (!strcmp(argument, "unused")) expect_pause(3, 3, NULL, 0, 0, 0);
    else if (!strcmp(argument, "pointer")) expect_pause(3, 3, &born->owner, sizeof(void *), UINTPTR_MAX, 2);
    else if (!strcmp(argument, "byte")) expect_pause(3, 3, &game->save[77], 1, 0xff, 0);
    else expect_pause(3, 3, (const char *)&units[2].as + sizeof units->as, 1, 0x3e, 1);
    /* As when the debugger kills it. */
    _Exit(0);
}

int main(int argc, char **argv) {
    const struct test_case cases[] = {{"first", first}, {"second", second}, {"watched", watched}};
    return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
