/* Uses each of the recorder's verbs, for `run` to explain. Usage: verbs CASE FOLDER [ARGUMENT] */
#include "check.h"
#include <retick.h>

struct tally { int32_t score; long gold; };

RETICK_STRUCT(tally_table, struct tally)
    RETICK_INT(score)
    RETICK_INT(gold)
RETICK_END

static retick_recorder *recorder;
static int32_t gravity = 10;
static size_t players = 2;

static void show(retick_state *state, const void *game) {
    RETICK_VALUE(state, "", (const struct tally *)game, tally_table);
}

static void show_rules(retick_state *state, const void *game) {
    (void)game;
    RETICK_VALUE(state, "gravity", &gravity, retick_int);
}

static retick_settings settings_of(uint32_t role, uint32_t slot) {
    retick_settings settings = {.game = "verbs", .folder = folder, .role = role, .slot = slot,
                                .state = show, .input = retick_int, .rules = show_rules};
    return settings;
}

static void step(retick_recorder *own, struct tally *game, int32_t gain) {
    const int32_t inputs[2] = {1, 1};
    retick_observe(own, game);
    retick_begin(own, inputs, sizeof inputs[0], players);
    game->score += gain;
    retick_end(own, game);
}

static void set_gold(struct tally *game, long gold) { game->gold = gold; }
#define set_gold(game, to) (set_gold(game, to), RETICK_WROTE(recorder, "gold", (game)->gold))

/* Two peers, of which the second has on tick 5 the fault that the argument names. */
static void peers(void) {
    for (uint32_t slot = 0; slot < 2; slot++) {
        const char *fault = slot == 1 ? argument : "";
        retick_settings settings = settings_of(RETICK_PEER, slot);
        struct tally game = {0, 0};
        if (!strcmp(fault, "rules")) gravity = 11;
        if (!strcmp(argument, "cosmetic")) settings.hints = "\xef\xbb\xbf" "cosmetic = ['gold']\r\n";
        recorder = retick_start(&settings, &game);
        retick_player_name(recorder, slot, slot == 0 ? "Red" : "Blue");
        if (!strcmp(fault, "late")) game.score = 30, game.gold = 3, retick_snapshot(recorder, 3, &game);
        while (retick_tick(recorder) < 8) {
            const char *now = retick_tick(recorder) == 4 ? fault : "";
            const int32_t inputs[2] = {1, 1};
            if (!strcmp(now, "between") || !strcmp(now, "cosmetic")) game.gold += 100;
            retick_observe(recorder, &game);
            if (!strcmp(now, "load")) step(recorder, &game, 10), retick_restore(recorder, 4, &game);
            retick_begin(recorder, inputs, sizeof inputs[0], 2);
            game.score += gravity;
            set_gold(&game, game.gold + 2);
            set_gold(&game, game.gold - (strcmp(now, "setter") ? 1 : 2)); /* planted */
            retick_end(recorder, &game);
            retick_checksum(recorder, retick_tick(recorder) == 5 && !strcmp(fault, "checksum"));
        }
        CHECK(retick_finish(&recorder) == 0);
    }
}

/* The client predicts two ticks ahead of each snapshot. With an argument, its fifth step is wrong. */
static void served(void) {
    retick_settings own = settings_of(RETICK_SERVER, 0), other = settings_of(RETICK_CLIENT, 0);
    struct tally truth = {0, 0}, guess = {0, 0};
    players = 1;
    retick_recorder *server = retick_start(&own, &truth), *client = retick_start(&other, &guess);
    for (uint32_t tick = 0; tick < 10; tick++) {
        retick_snapshot(client, tick, &truth);
        guess = truth;
        retick_restore(client, tick, &guess);
        for (uint32_t next = tick + 1; next <= tick + 2; next++) step(client, &guess, next == 5 && *argument ? 2 : 1);
        step(server, &truth, 1);
    }
    CHECK(retick_finish(&server) == 0 && retick_finish(&client) == 0);
}

/* With an argument, it sets a mark near the end, and is then killed. */
static void flight(void) {
    retick_settings settings = settings_of(RETICK_PEER, 0);
    struct tally game = {0, 0};
    settings.keep_last = 1;
    recorder = retick_start(&settings, &game);
    for (int tick = 1; tick <= 1000; tick++) step(recorder, &game, 1);
    if (*argument) retick_mark(recorder, argument), CHECK(retick_flush(recorder) == 0), _Exit(0);
    CHECK(retick_finish(&recorder) == 0);
}

/* The second peer records into the folder that the argument names, and sends its evidence. */
static void evidence(void) {
    retick_settings own = settings_of(RETICK_PEER, 0), other = settings_of(RETICK_PEER, 1);
    struct tally here = {0, 0}, there = {0, 0};
    static unsigned char piece[RETICK_MAX_PIECE];
    other.folder = argument, other.evidence = 5;
    retick_recorder *receiver = retick_start(&own, &here), *sender = retick_start(&other, &there);
    for (int tick = 1; tick <= 30; tick++) step(receiver, &here, 1), step(sender, &there, tick == 20 ? 2 : 1);
    retick_desync(sender, 20);
    for (int frame = 0; frame < 100; frame++) {
        const size_t size = retick_take_evidence(sender, piece, sizeof piece);
        if (size > 0) retick_receive_evidence(receiver, RETICK_PEER, 1, piece, size);
        CHECK(retick_flush(sender) == 0);
    }
    CHECK(retick_finish(&receiver) == 0 && retick_finish(&sender) == 0);
}

static void exits(void) {
    retick_settings settings = settings_of(RETICK_PEER, 0);
    struct tally game = {0, 0};
    recorder = retick_start(&settings, &game);
    for (int tick = 1; tick <= 100000; tick++) step(recorder, &game, 1);
    exit(0);
}

struct ant { uint32_t id; int32_t job, x, y; };

RETICK_ENUM(job_table)
    RETICK_NAME(0) RETICK_NAME(1) RETICK_NAME(2) RETICK_NAME(3) RETICK_NAME(4) RETICK_NAME(5)
RETICK_END

RETICK_STRUCT(ant_table, struct ant)
    RETICK_UINT(id)
    RETICK_FIELD(job, job_table)
    RETICK_INT(x)
    RETICK_INT(y)
RETICK_END

enum { ANTS = 40 };

static void show_ants(retick_state *state, const void *game) {
    retick_objects(state, "ants", ant_table);
    for (const struct ant *ant = game; ant < (const struct ant *)game + ANTS; ant++) RETICK_OBJECT(state, ant->id, ant);
}

/* Prints the same match as a log. */
static void logged(void) {
    retick_settings settings = {.game = "ants", .folder = folder, .state = show_ants};
    struct ant ants[ANTS];
    uint32_t seed = 1;
    for (uint32_t i = 0; i < ANTS; i++) ants[i] = (struct ant){i, 0, 0, 0};
    recorder = retick_start(&settings, ants);
    for (int tick = 0; tick <= 600; tick++) {
        printf("{\"tick\": %d, \"state\": {\"ants\": [", tick);
        for (const struct ant *ant = ants; ant < ants + ANTS; ant++)
            printf("%s{\"id\": %u, \"job\": \"%d\", \"x\": %d, \"y\": %d}", ant == ants ? "" : ", ",
                   (unsigned)ant->id, (int)ant->job, (int)ant->x, (int)ant->y);
        printf("]}}\n");
        if (tick == 600) break;
        retick_begin(recorder, NULL, 0, 0);
        for (struct ant *ant = ants; ant < ants + ANTS; ant++) {
            seed = seed * 69069 + 1;
            if (seed >> 27 == 0) ant->job = (int32_t)(seed >> 8) % (1 + tick / 100);
            ant->x += ant->job - 2, ant->y += (int32_t)(seed >> 30) - 1;
        }
        retick_end(recorder, ants);
    }
    CHECK(retick_finish(&recorder) == 0);
}

int main(int argc, char **argv) {
    const struct test_case cases[] = {{"peers", peers},       {"served", served}, {"flight", flight},
                                      {"evidence", evidence}, {"exits", exits},   {"logged", logged}};
    return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
