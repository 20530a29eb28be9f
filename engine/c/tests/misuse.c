/* Misuses the library in every way that it can notice. Each must end the recording with its error,
 * log that once, and let the game go on. Usage: misuse CASE FOLDER */
#include "check.h"
#include <retick.h>

#ifndef _WIN32
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

struct pair { int32_t a, b; };
struct tight { double wide; int16_t old, added; };
struct odd { int32_t whole; int64_t rest[2]; char *name; int16_t count; };

RETICK_STRUCT(pair_table, struct pair) RETICK_INT(a) RETICK_INT(b) RETICK_END
RETICK_STRUCT(short_table, struct pair) RETICK_INT(a) RETICK_END
RETICK_STRUCT(hole_table, struct tight) RETICK_FLOAT(wide) RETICK_INT(old) RETICK_END
RETICK_PART(twice_table, struct odd) RETICK_INT(whole) RETICK_UINT(whole) RETICK_END
RETICK_PART(float_table, struct odd) RETICK_FLOAT(whole) RETICK_END
RETICK_PART(nested_table, struct odd) RETICK_FIELD(whole, pair_table) RETICK_END
RETICK_PART(itemless_table, struct odd) RETICK_ARRAY(rest) RETICK_END
RETICK_PART(arrayless_table, struct odd) RETICK_INT(rest[0]) RETICK_END
RETICK_PART(second_table, struct odd) RETICK_ARRAY(rest) RETICK_INT(rest[1]) RETICK_END
RETICK_PART(countless_table, struct odd) RETICK_LIST(rest, count) RETICK_INT(rest[0]) RETICK_END
RETICK_PART(followed_table, struct odd) RETICK_ARRAY(name) RETICK_INT(name[0]) RETICK_END
RETICK_PART(text_table, struct odd) RETICK_TEXT(name) RETICK_END
RETICK_PART(fraction_table, struct odd) RETICK_FIXED(whole, 65) RETICK_END
RETICK_PART(outside_table, struct odd) RETICK_AT("far", 4000, 4, retick_int) RETICK_END
RETICK_PART(endless_table, struct odd) RETICK_AT("again", 0, sizeof(struct odd), endless_table) RETICK_END
RETICK_PART(counted_table, struct odd) RETICK_LIST(rest, count) RETICK_INT(rest[0]) RETICK_INT(count) RETICK_END

static retick_recorder *recorder;
static struct pair pair;
static struct odd odd;
static retick_type table;
static int wrong_way, messages, recordings;
static char message[1000], path[1000];

static void keep(void *context, const char *text) {
    CHECK(context == &messages);
    messages++;
    (void)snprintf(message, sizeof message, "%s", text);
}

static void show(retick_state *state, const void *game) {
    RETICK_VALUE(state, "pair", (const struct pair *)game, wrong_way == 1 ? NULL : pair_table);
    if (table) retick_value(state, "odd", &odd, table == short_table ? sizeof pair : sizeof odd, table);
    if (wrong_way == 2) RETICK_VALUE(state, "pair", &pair, pair_table);
    if (wrong_way == 3) RETICK_OBJECT(state, 1, &pair);
    if (wrong_way == 4) retick_objects(state, "list", pair_table), RETICK_OBJECT(state, 1, &odd);
    if (wrong_way == 5) RETICK_ITEMS(state, "many", &pair, SIZE_MAX / 2, pair_table);
    if (wrong_way == 6) RETICK_VALUE(state, NULL, &pair, pair_table);
    if (wrong_way == 7) retick_observe(recorder, game), CHECK(retick_finish(&recorder) == -1);
    if (wrong_way == 8) RETICK_VALUE(state, "", &pair, NULL);
    if (wrong_way == 9) RETICK_VALUE(state, "", &pair, pair_table), RETICK_VALUE(state, "a", &pair.a, retick_int);
}

static retick_settings fresh(void) {
    retick_settings settings = {.game = "misuse", .folder = path, .state = show, .input = pair_table,
                                .log = keep, .log_context = &messages};
    (void)snprintf(path, sizeof path, "%s/%d", folder, recordings++);
    return settings;
}

static void start(retick_settings settings) { recorder = retick_start(&settings, &pair); }

static void play(void) {
    unsigned char piece[RETICK_MAX_PIECE];
    retick_observe(recorder, &pair);
    retick_begin(recorder, &pair, sizeof pair, 1);
    RETICK_WROTE(recorder, "pair.a", pair.a);
    retick_end(recorder, &pair);
    retick_checksum(recorder, 1), retick_confirm(recorder, 1);
    CHECK(retick_take_evidence(recorder, piece, sizeof piece) == 0);
}

static void expect(const char *error) {
    (void)retick_flush(recorder);
    const char *given = retick_error(recorder);
    if (!given || !strstr(given, error)) (void)fprintf(stderr, "wanted: %s\ngot: %s\n", error, given ? given : "none");
    CHECK(given && strstr(given, error));
    play();
    retick_mark(recorder, "later");
    CHECK(retick_flush(recorder) == -1 && retick_finish(&recorder) == -1 && recorder == NULL);
    if (messages != 1) (void)fprintf(stderr, "%d messages for: %s\nthe last: %s\n", messages, error, message);
    CHECK(messages == 1 && strstr(message, error));
    messages = wrong_way = 0;
}

static void tables(void) {
    const struct { retick_type table; const char *error; } all[] = {
        {short_table, "the table of `struct pair` is wrong: it lacks the member at offset 4, after `a`"},
#if defined(__GNUC__) && __GNUC__ >= 11
        {hole_table, "it lacks the member at offset 10, after `old`"},
#endif
        {twice_table, "`whole`: it is listed twice"},
        {float_table, "`whole`: it is no float or double"},
        {nested_table, "`whole`: it has 4 bytes, but its table's `struct pair` has 8"},
        {itemless_table, "no entry describes `rest[0]`"},
        {arrayless_table, "a RETICK_ARRAY must come before an item"},
        {second_table, "every index must be 0"},
        {countless_table, "the table must list `count`"},
        {followed_table, "`name[0]`: it does not lie inside the type"},
        {text_table, "`name`: it does not lie inside the type"},
        {fraction_table, "0 to 64 fraction bits"},
        {outside_table, "`far`: it does not lie inside the type"},
        {endless_table, "tables may nest 16 deep"},
        {pair_table, "but its table's `struct pair` has 8"},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) table = all[i].table, start(fresh()), expect(all[i].error);

    /* A count that is out of range is not followed. */
    table = counted_table, start(fresh());
    odd.count = 30000, play();
    odd.count = -1, play();
    CHECK(retick_finish(&recorder) == 0);
}

static void states(void) {
    const char *errors[] = {"`pair`: it came with another table", "`pair`: it is handed over twice",
                            "retick_object came before retick_objects", "bytes, but its table is for 8",
                            "and may have 64 MiB", "a value's name is NULL",
                            "retick_observe: it was called from the function that shows a state",
                            "can be handed over without a name", "two fields called `a`"};
    for (int i = 0; i < 9; i++) start(fresh()), play(), wrong_way = i + 1, play(), expect(errors[i]);
    start(fresh()), retick_observe(recorder, NULL), expect("retick_observe: `pair` is NULL");
}

static void calls(void) {
    start(fresh()), play(), retick_end(recorder, &pair);
    CHECK(retick_error(recorder) != NULL);
    expect("retick_end: it came without a retick_begin, after tick 1");
    start(fresh()), retick_begin(recorder, NULL, 0, 0), play(), expect("it came before the retick_end of tick 1");
    start(fresh()), retick_begin(recorder, NULL, sizeof pair, 1), expect("retick_begin: `inputs` is NULL");
    start(fresh()), retick_begin(recorder, &pair, 4, 2), expect("an input: it has 4 bytes");
    start(fresh()), retick_begin(recorder, &pair, 0, 257), expect("a step may have 256 players");
    start(fresh()), retick_snapshot(recorder, 600, &pair), retick_restore(recorder, 1, &pair), expect("512 ticks");
    start(fresh()), retick_snapshot(recorder, UINT32_MAX, &pair), play(), expect("a match may have");
    start(fresh()), retick_mark(recorder, NULL), expect("`text` is NULL");
    start(fresh()), retick_player_name(recorder, 256, "x"), expect("may be 0 to 255");
    start(fresh()), retick_take_evidence(recorder, &pair, sizeof pair), expect("RETICK_MAX_PIECE");
    start(fresh()), RETICK_WROTE(recorder, "pair[", pair.a), expect("is no name such as");

    /* These are only worth a warning. */
    static const unsigned char junk[2 * RETICK_MAX_PIECE] = {7};
    start(fresh());
    RETICK_WROTE(recorder, "pair.c", pair.a);
    CHECK(messages == 1 && strstr(message, "the state has no field \"pair.c\""));
    retick_receive_evidence(recorder, RETICK_PEER, 1, junk, 100);
    retick_receive_evidence(recorder, RETICK_PEER, 1, junk, sizeof junk);
    CHECK(retick_finish(&recorder) == 0 && messages == 3 && strstr(message, "is refused"));

    /* There is no recorder now. */
    play();
    CHECK(!retick_error(NULL) && retick_tick(NULL) == 0 && retick_flush(NULL) == 0);
    CHECK(retick_finish(&recorder) == 0 && retick_finish(NULL) == 0);
}

static void settings(void) {
    retick_settings it;
    it = fresh(), it.game = NULL, start(it), expect("`game` is NULL");
    it = fresh(), it.folder = NULL, start(it), expect("`folder` is NULL");
    it = fresh(), it.state = NULL, start(it), expect("`state` is NULL");
    it = fresh(), it.role = 9, start(it), expect("9 is no role");
    it = fresh(), it.tick_rate = 5000, start(it), expect("tick");
    it = fresh(), it.input = short_table, start(it), expect("it lacks the member");
    it = fresh(), it.hints = "cosmetic = [", start(it), expect("the hints cannot be read");
    it = fresh(), it.hints = "set = ['pair.c']", start(it), expect("there is no field `c`");
    it = fresh(), start(it), CHECK(retick_finish(&recorder) == 0), start(it), expect("exists already");
    recorder = retick_start(NULL, NULL);
    CHECK(strstr(retick_error(recorder), "the settings are NULL") && retick_finish(&recorder) == -1);
}

#ifndef _WIN32
static void *draw(void *unused) {
    for (int i = 0; i < 20000; i++) (void)RETICK_DRAW(recorder, "pair.b", retick_tick(recorder));
    return unused;
}

/* Neither is a misuse: another thread may call, and a forked child may go on and exit. */
static void company(void) {
    pthread_t thread;
    int status = 1;
    start(fresh());
    CHECK(pthread_create(&thread, NULL, draw, NULL) == 0);
    for (int i = 0; i < 2000; i++) play();
    CHECK(pthread_join(thread, NULL) == 0 && retick_flush(recorder) == 0);
    if (fork() == 0) {
        for (int i = 0; i < 50000; i++) play();
        _Exit(retick_finish(&recorder) == -1 ? 0 : 1);
    }
    CHECK(wait(&status) > 0 && status == 0 && retick_finish(&recorder) == 0);
}
#endif

int main(int argc, char **argv) {
    const struct test_case cases[] = {
        {"tables", tables}, {"states", states}, {"calls", calls}, {"settings", settings},
#ifndef _WIN32
        {"company", company},
#endif
    };
    return run_case(cases, sizeof cases / sizeof *cases, argc, argv);
}
