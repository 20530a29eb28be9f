/* Retick for C and C++: records a game's memory on every tick, so that `retick explain` can name
 * the tick, the field and the line of a desync. docs/c.md is the manual.
 *
 * The header has three parts: tables, which describe types; states, which hand memory over; and the
 * recorder. It is C99 and C++17. Names that end in `_` belong to the macros.
 *
 * No call can crash the game or make it wait for a disk. The first error ends the recording, is
 * logged, and is stored in the replay. Every call does nothing if its recorder is NULL. */
#ifndef RETICK_H
#define RETICK_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
#include <type_traits>
extern "C" {
#endif

/* ---- Tables ----------------------------------------------------------------------------------
 *
 * A table lists the members of a type. It stands at file or namespace scope, with no commas or
 * semicolons between its entries:
 *
 *     RETICK_ENUM(kind_table)
 *         RETICK_NAME(WALKER)
 *         RETICK_NAME(FLYER)
 *     RETICK_END
 *
 *     RETICK_STRUCT(unit_table, struct unit)
 *         RETICK_FIELD(kind, kind_table)
 *         RETICK_FLOAT(pos.x)
 *         RETICK_FLOAT(pos.y)
 *         RETICK_ARRAY(ammo) RETICK_INT(ammo[0])
 *         RETICK_SKIP(sprite)
 *     RETICK_END
 *
 * A `member` is whatever may follow `->`, with 0 for every index: `hp`, `pos.x`, `grid[0][0]`,
 * `slots[0].count`. So a type without a name needs no table of its own, and the members of an
 * anonymous struct or union are listed as the outer type's. A table is defined before its use.
 *
 * The compiler supplies every offset and size, so one table serves all builds. A member that is
 * gone, or has become another kind, fails to compile or fails the start of the recording. */

typedef struct retick_table retick_table;
/* A table's name is a value of this type. NULL stands for plain bytes, compared by offset. */
typedef void (*retick_type)(retick_table *);

/* Begins the table `name` of a struct, class or union. The type may have commas and `::`.
 * Every member must be listed, if only by RETICK_SKIP, or the recording does not start.
 * A class lets its table see private members by `friend void name(retick_table *);`. */
#define RETICK_STRUCT(name, ...) RETICK_OPEN_(name, __VA_ARGS__) RETICK_WHOLE_
/* The same for a table that lists only some members. A type with a flexible array member or a
 * virtual base needs this. */
#define RETICK_PART(name, ...) RETICK_OPEN_(name, __VA_ARGS__)
/* Begins the table of an enum, or of any named constants. It fits an integer of any size. */
#define RETICK_ENUM(name) RETICK_TABLE_(name) { RETICK_ADD_(ENUM, #name, 0, 0, 0, 0, 0)
/* One of those constants, such as `FLYER` or `game::Kind::Flyer`. A value without a name is recorded
 * as its number. */
#define RETICK_NAME(...) RETICK_ADD_(NAME, #__VA_ARGS__, 0, 0, (int64_t)(__VA_ARGS__), 0, 0)
/* Ends any table. */
#define RETICK_END }

/* A signed or an unsigned integer of 1, 2, 4 or 8 bytes. */
#define RETICK_INT(member) RETICK_INTEGER_(INT, member, 0)
#define RETICK_UINT(member) RETICK_INTEGER_(UINT, member, 0)
/* The same with so many fraction bits, from 0 to 64. */
#define RETICK_FIXED(member, bits) RETICK_INTEGER_(FIXED, member, bits)
#define RETICK_UFIXED(member, bits) RETICK_INTEGER_(UFIXED, member, bits)
/* A bool, or an integer of which it only matters whether it is 0. */
#define RETICK_BOOL(member) RETICK_INTEGER_(BOOL, member, 0)
/* A float or a double. It is compared by its bits. */
#define RETICK_FLOAT(member) RETICK_MEMBER_(FLOAT, member, (1 ? 1 : retick_s_->member) / 2 > 0, 0)
/* An array of chars, up to its first 0. */
#define RETICK_TEXT(member) \
    retick_table_add_(retick_t_, RETICK_IS_TEXT_, #member, &retick_s_->member[0], \
                      sizeof retick_s_->member, sizeof retick_s_->member[0], 0, 0);
/* Any member as plain bytes. Its padding and its addresses are then compared too. */
#define RETICK_BYTES(member) RETICK_MEMBER_(FIELD, member, 0, 0)
/* A struct, class, union or enum that has a table. */
#define RETICK_FIELD(member, table) RETICK_MEMBER_(FIELD, member, 0, table)
/* A member that is not recorded. It may overlap others, as the rest of a union does. */
#define RETICK_SKIP(member) RETICK_MEMBER_(SKIP, member, 0, 0)

/* A bit field: as a number, by the names of a RETICK_ENUM, or not recorded. */
#define RETICK_BITS(member) RETICK_BITS_(FIELD, member, 0)
#define RETICK_ENUM_BITS(member, table) RETICK_BITS_(FIELD, member, table)
#define RETICK_SKIP_BITS(member) RETICK_BITS_(SKIP, member, 0)

/* A pointer, which is never followed. One to a recorded object is recorded as that object's id, one
 * to a struct in a recorded array as its index, and any other as null or not. */
#define RETICK_POINTER(member) RETICK_POINTER_(POINTER, member)
/* A pointer that is only ever recorded as null or not. Use it for one that may dangle. */
#define RETICK_NULL_OR_NOT(member) RETICK_POINTER_(NULL_OR_NOT, member)
/* A pointer into a constant array of `count` items, such as a table of animations, as its index. */
#define RETICK_INDEX(member, array, count) \
    (void)sizeof(retick_s_->member == &(array)[0]); \
    RETICK_MEMBER_(POINTER, member, 0, 0) \
    RETICK_ADD_(INDEX, #member, &(array)[0], sizeof((array)[0]), (int64_t)(count), #array, 0)

/* An array or a std::array. The entries after it describe its first item, which stands for all:
 *     RETICK_ARRAY(ships) RETICK_FIELD(ships[0], ship_table)
 *     RETICK_ARRAY(grid) RETICK_ARRAY(grid[0]) RETICK_UINT(grid[0][0]) */
#define RETICK_ARRAY(member) RETICK_MEMBER_(ARRAY, member, sizeof retick_s_->member[0], 0)
/* The same, if only the first `count` items are in use. `count` is a member that the table lists. */
#define RETICK_LIST(member, count) \
    RETICK_ARRAY(member) RETICK_ADD_(COUNT, #member, 0, 0, 0, #count, 0)

/* `member`, which other entries describe, is recorded only while the member `tag` has `value`.
 * Repeat it for further values. This makes a tagged union:
 *     RETICK_WHEN(as.flyer, kind, FLYER) RETICK_INT(as.flyer.height) */
#define RETICK_WHEN(member, tag, value) RETICK_ADD_(WHEN, #member, 0, 0, (int64_t)(value), #tag, 0)
/* The same while `flag` is not 0, as for the slots of a pool:
 *     RETICK_ARRAY(shots) RETICK_FIELD(shots[0], shot_table) RETICK_IF(shots[0], shots[0].live) */
#define RETICK_IF(member, flag) RETICK_ADD_(IF, #member, 0, 0, 0, #flag, 0)

/* The members of a base class that is not virtual, as this class's own. */
#define RETICK_BASE(table, ...) \
    static_assert(std::is_base_of<__VA_ARGS__, retick_self_>::value, "it is no base class"); \
    (void)sizeof((retick_self_ *)(__VA_ARGS__ *)nullptr); \
    RETICK_ADD_(BASE, #__VA_ARGS__, (__VA_ARGS__ *)retick_s_, sizeof(__VA_ARGS__), 0, 0, table)

/* For a member that the table cannot name, as a private one or a reference: `size` bytes at `offset`.
 * `name` is a string, such as "hp_" or "slots_[0].count". These numbers hold for one layout only, so
 * put RETICK_SIZE beside them, which fails to compile once the type has another size. */
#define RETICK_AT(name, offset, size, table) RETICK_AT_(FIELD, name, offset, size, 0, table)
#define RETICK_ARRAY_AT(name, offset, size, count) \
    RETICK_AT_(ARRAY, name, offset, size, (size) / (count), 0)
#define RETICK_SKIP_AT(offset, size) RETICK_AT_(SKIP, "", offset, size, 0, 0)
#define RETICK_SIZE(size) (void)sizeof(char[sizeof(retick_self_) == (size) ? 1 : -1]);

/* The tables of plain values, of any size that their macro allows. */
void retick_int(retick_table *table);
void retick_uint(retick_table *table);
void retick_bool(retick_table *table);
void retick_float(retick_table *table);
void retick_text(retick_table *table);
void retick_pointer(retick_table *table);

/* ---- States ----------------------------------------------------------------------------------
 *
 * The recorder calls a function of the game's to be shown a state. That hands over each part by
 * name, and the bytes are copied at once. It must return normally, and not call the recorder. */

typedef struct retick_state retick_state;
/* `game` is the pointer that the game has passed to retick_start, retick_end and so on. */
typedef void (*retick_show)(retick_state *state, const void *game);

/* One value. With the name "", the members of a struct are the state's own fields. */
void retick_value(retick_state *state, const char *name, const void *value, size_t size,
                  retick_type table);
#define RETICK_VALUE(state, name, pointer, table) \
    retick_value(state, name, pointer, sizeof *(pointer), table)

/* `count` items of `size` bytes in a row, such as those of a std::vector. */
void retick_items(retick_state *state, const char *name, const void *first, size_t size,
                  size_t count, retick_type table);
#define RETICK_ITEMS(state, name, first, count, table) \
    retick_items(state, name, first, sizeof *(first), count, table)

/* The objects that follow go into the list `name`. Call it even if there are none, and again to go
 * back to an earlier list. */
void retick_objects(retick_state *state, const char *name, retick_type table);
/* One of them. Its `id` is the same on every machine and for all its life, so it is no address. */
void retick_object(retick_state *state, uint64_t id, const void *object, size_t size);
#define RETICK_OBJECT(state, id, pointer) retick_object(state, id, pointer, sizeof *(pointer))

/* ---- The recorder ---------------------------------------------------------------------------- */

typedef struct retick_recorder retick_recorder;

enum { RETICK_PEER, RETICK_SERVER, RETICK_CLIENT, RETICK_SPECTATOR };

/* Zero it, and set what you need. Texts are UTF-8, and are copied. */
typedef struct retick_settings {
    const char *game;   /* Required: the game's name. */
    const char *folder; /* Required: gets a new file that is named after the machine. */
    retick_show state;  /* Required. */
    retick_type input;  /* The table of one player's input. */
    uint64_t match_id;  /* Shared by the machines of this match, and by no other match. */
    uint64_t local_players; /* Bit N: the player in slot N is on this machine too, or is a bot. */
    uint32_t role;          /* RETICK_PEER by default. */
    uint32_t slot;          /* This machine's player, or a spectator's number: 0 to 255. */
    uint32_t tick_rate;     /* Ticks a second: 60 by default. */
    uint32_t simulation_version; /* Raise it whenever a step's result changes. */
    uint32_t keep_last;     /* A flight recorder: so many seconds are kept, until a mark. */
    uint32_t evidence;      /* So many seconds are kept for retick_take_evidence. */
    const char *build_id;   /* Names this build, such as by its commit. */
    const char *hints;      /* Hints and a scene, in TOML, as for `retick import --hints`. */
    retick_show rules;      /* Shows once what never changes in a match: settings, the map. */
    /* Gets errors and warnings in place of stderr, on any thread. It must not call the recorder. */
    void (*log)(void *context, const char *message);
    void *log_context;
} retick_settings;

retick_recorder *retick_start_(const retick_settings *settings, size_t size, const void *game);
void retick_finish_all_(void);

/* Starts a recording, with the state of `game` as tick 0. If that fails, retick_error says why, and
 * the other calls do nothing. A recording that is still open at exit() is finished then. */
static inline retick_recorder *retick_start(const retick_settings *settings, const void *game) {
    /* Here and not in the library, since Windows ends all threads before a DLL's handlers run. */
    (void)atexit(retick_finish_all_);
    return retick_start_(settings, sizeof *settings, game);
}

/* The next step is about to run, with an input of `size` bytes for each of `players` slots. */
void retick_begin(retick_recorder *recorder, const void *inputs, size_t size, size_t players);
/* The same, where bit N of `guessed` says that slot N's input is a prediction, and bit N of `absent`
 * that nobody plays there. */
void retick_begin_with(retick_recorder *recorder, const void *inputs, size_t size, size_t players,
                       uint64_t guessed, uint64_t absent);
/* That step has ended. */
void retick_end(retick_recorder *recorder, const void *game);
/* The state between two steps. Call it at a save, or before retick_begin: then a write between steps
 * is told from a fault in one. */
void retick_observe(retick_recorder *recorder, const void *game);
/* The game has loaded its state of `tick`, at most 512 ticks back. */
void retick_restore(retick_recorder *recorder, uint32_t tick, const void *game);
/* The machine was sent the state of `tick`. A client's prediction is checked against it. Any other
 * machine goes on from it, as a late joiner does. */
void retick_snapshot(retick_recorder *recorder, uint32_t tick, const void *game);
/* Every input up to `tick` is known. A game that never guesses need not call it. */
void retick_confirm(retick_recorder *recorder, uint32_t tick);
/* The game's own checksum of its present state. */
void retick_checksum(retick_recorder *recorder, uint32_t checksum);
/* What the player in `slot` is called from now on. */
void retick_player_name(retick_recorder *recorder, uint32_t slot, const char *name);
/* The tick of the present state: how many steps have led to it. */
uint32_t retick_tick(retick_recorder *recorder);

/* Bookmarks the present tick, and writes the replay out. It waits for at most 250 ms. */
void retick_mark(retick_recorder *recorder, const char *text);
/* The game's own checksums of `tick` differ. It writes the replay out as retick_mark does. */
void retick_desync(retick_recorder *recorder, uint32_t tick);
/* Waits until all so far is written. Gives 0, or -1 after an error or a stall of 10 seconds. */
int retick_flush(retick_recorder *recorder);
/* The error that has ended the recording, or NULL. The text lasts until retick_finish. */
const char *retick_error(retick_recorder *recorder);
/* Completes the replay, frees the recorder and sets it to NULL. Gives 0, or -1 after an error.
 * Any thread may make the other calls, but none may during this one. */
int retick_finish(retick_recorder **recorder);

#define RETICK_MAX_PIECE 16384
/* Call it once a frame, with room for RETICK_MAX_PIECE bytes. Gives the size of the next piece of
 * evidence, or 0. Send each piece to the other machines on a reliable, ordered channel. */
size_t retick_take_evidence(retick_recorder *recorder, void *piece, size_t room);
/* Takes such a piece. The sender's role and slot must come from the connection. */
void retick_receive_evidence(retick_recorder *recorder, uint32_t role, uint32_t slot,
                             const void *piece, size_t size);

/* The code at `file` and `line` has changed `field`, such as "units[].hp", to the `size` bytes at
 * `value`. Those may be left out, with NULL. Both texts must be string literals. */
void retick_wrote(retick_recorder *recorder, const char *field, const char *file, int line,
                  const void *value, size_t size);
/* Notes a draw from the generator whose state is `field`, and gives the value of `call`. In a macro
 * with the generator's own name, after its declaration, it notes the line of each caller:
 *     #define next_random() RETICK_DRAW(recorder, "seed", next_random()) */
#define RETICK_DRAW(recorder, field, call) \
    (retick_wrote(recorder, field, __FILE__, __LINE__, NULL, 0), (call))
/* Notes that this line has just written the number `lvalue`:
 *     #define set_hp(u, n) (set_hp(u, n), RETICK_WROTE(recorder, "units[].hp", (u)->hp)) */
#define RETICK_WROTE(recorder, field, lvalue) \
    retick_wrote(recorder, field, __FILE__, __LINE__, &(lvalue), sizeof(lvalue))

/* ---- What the tables' macros expand to ---------------------------------------------------------
 *
 * A table is a function. The library gives it a blank object, and it tells where each member lies. */

enum {
    RETICK_IS_INT_, RETICK_IS_UINT_, RETICK_IS_FIXED_, RETICK_IS_UFIXED_, RETICK_IS_BOOL_,
    RETICK_IS_FLOAT_, RETICK_IS_TEXT_, RETICK_IS_FIELD_, RETICK_IS_SKIP_, RETICK_IS_POINTER_,
    RETICK_IS_NULL_OR_NOT_, RETICK_IS_INDEX_, RETICK_IS_ARRAY_, RETICK_IS_COUNT_, RETICK_IS_WHEN_,
    RETICK_IS_IF_, RETICK_IS_BASE_, RETICK_IS_ENUM_, RETICK_IS_NAME_, RETICK_IS_WHOLE_, RETICK_IS_MASK_
};

void *retick_table_open_(retick_table *table, const char *name, size_t size);
void retick_table_add_(retick_table *table, int kind, const char *member, const volatile void *at,
                       size_t size, int64_t number, const char *other, retick_type type);
int retick_table_bits_(retick_table *table, int kind, const char *member, int64_t value,
                       retick_type type);

#define RETICK_OPEN_(name, ...) \
    RETICK_TABLE_(name) { \
        RETICK_ALIAS_(__VA_ARGS__); \
        retick_self_ *retick_s_ = \
            (retick_self_ *)retick_table_open_(retick_t_, #__VA_ARGS__, sizeof(retick_self_)); \
        if (!retick_s_) return;
#define RETICK_ADD_(kind, member, at, size, number, other, type) \
    retick_table_add_(retick_t_, RETICK_IS_##kind##_, member, at, size, number, other, type);
#define RETICK_ENTRY_(kind, member, number, type) \
    retick_table_add_(retick_t_, kind, #member, &retick_s_->member, sizeof retick_s_->member, \
                      (int64_t)(number), 0, type);
#define RETICK_MEMBER_(kind, member, number, type) \
    RETICK_ENTRY_(RETICK_IS_##kind##_, member, number, type)
#define RETICK_INTEGER_(kind, member, bits) \
    (void)sizeof((retick_s_->member + 0) % 2); \
    RETICK_ENTRY_(RETICK_IS_##kind##_, member, bits, 0)
#define RETICK_POINTER_(kind, member) \
    (void)sizeof(retick_s_->member == RETICK_NULL_); \
    RETICK_ENTRY_(RETICK_IS_##kind##_, member, 0, 0)
#define RETICK_AT_(kind, name, offset, size, number, type) \
    retick_table_add_(retick_t_, RETICK_IS_##kind##_, name, (const char *)retick_s_ + (offset), size, \
                      number, 0, type);
/* A bit field has no address. The library sets the blank object's bits until the value shows them. */
#define RETICK_BITS_(kind, member, type) \
    while (retick_table_bits_(retick_t_, RETICK_IS_##kind##_, #member, (int64_t)retick_s_->member, \
                              type)) {}

/* The blank object is no valid one, and has no vtable. */
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define RETICK_UNCHECKED_ __attribute__((no_sanitize("undefined"), unused))
#else
#define RETICK_UNCHECKED_
#endif

/* GCC can say which bits are padding. Elsewhere, any gap that alignment explains is taken for it. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 11
#define RETICK_MASK_ __builtin_clear_padding(retick_s_); RETICK_ADD_(MASK, "", 0, 0, 0, 0, 0)
#else
#define RETICK_MASK_
#endif

#ifdef __cplusplus
} /* extern "C" */

template <class T> void retick_whole_(retick_table *retick_t_, [[maybe_unused]] T *retick_s_) {
    RETICK_ADD_(WHOLE, "", 0, 0, alignof(T), 0, 0)
    if constexpr (std::is_trivially_copyable<T>::value) {
        RETICK_MASK_
    } else if constexpr (std::is_polymorphic<T>::value) {
        RETICK_ADD_(SKIP, "", retick_s_, sizeof(void *), 0, 0, 0)
    }
}

#define RETICK_TABLE_(name) RETICK_UNCHECKED_ inline void name(retick_table *retick_t_)
#define RETICK_ALIAS_(...) using retick_self_ = __VA_ARGS__
#define RETICK_NULL_ nullptr
#define RETICK_WHOLE_ retick_whole_(retick_t_, retick_s_);
#else
#define RETICK_TABLE_(name) RETICK_UNCHECKED_ static inline void name(retick_table *retick_t_)
#define RETICK_ALIAS_(...) typedef __VA_ARGS__ retick_self_
#define RETICK_NULL_ (void *)0
#define RETICK_WHOLE_ \
    struct retick_aligned_ { char first; retick_self_ second; }; \
    RETICK_ADD_(WHOLE, "", 0, 0, offsetof(struct retick_aligned_, second), 0, 0) RETICK_MASK_
#endif

#endif /* RETICK_H */
