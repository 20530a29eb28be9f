/* A state with every kind of member that C has, and its tables. */
#include <retick.h>
#include <stdbool.h>

enum kind { WALKER, FLYER, GHOST = -3 };

struct frame { int picture, ticks; };
static const struct frame frames[3] = {{0, 4}, {1, 4}, {2, 8}};

struct unit {
    char team; /* Padding follows. */
    double mass;
    enum kind kind;
    union {
        struct { short stride; } walker;
        struct { int32_t height; float lift; } flyer;
    } as;
    unsigned alive : 1;
    signed int lean : 5;
    unsigned mood : 2;
    unsigned drawn : 1;
    long wide; /* Of another size in a 32-bit build. */
    const struct unit *target;
    const struct frame *frame;
    void (*think)(void);
    void *sprite;
};

struct shot { bool live; int32_t x; uint16_t speed; };

struct world {
    uint32_t seed;
    char name[12];
    struct unit units[3];
    unsigned char grid[2][3];
    struct { int16_t item; int64_t count; } slots[2];
    size_t queued;
    int queue[4];
    struct shot shots[2];
    const void *chosen;
    unsigned char blob[5];
};

RETICK_ENUM(kind_table)
    RETICK_NAME(WALKER)
    RETICK_NAME(FLYER)
    RETICK_NAME(GHOST)
RETICK_END

RETICK_STRUCT(unit_table, struct unit)
    RETICK_INT(team)
    RETICK_FLOAT(mass)
    RETICK_FIELD(kind, kind_table)
    RETICK_WHEN(as.walker, kind, WALKER)
    RETICK_WHEN(as.walker, kind, GHOST)
    RETICK_INT(as.walker.stride)
    RETICK_FIXED(as.flyer.height, 16)
    RETICK_FLOAT(as.flyer.lift)
    RETICK_WHEN(as.flyer, kind, FLYER)
    RETICK_BITS(alive)
    RETICK_BITS(lean)
    RETICK_ENUM_BITS(mood, kind_table)
    RETICK_SKIP_BITS(drawn)
    RETICK_INT(wide)
    RETICK_POINTER(target)
    RETICK_INDEX(frame, frames, 3)
    RETICK_NULL_OR_NOT(think)
    RETICK_SKIP(sprite)
RETICK_END

RETICK_STRUCT(shot_table, struct shot)
    RETICK_BOOL(live)
    RETICK_INT(x)
    RETICK_UFIXED(speed, 8)
RETICK_END

RETICK_STRUCT(world_table, struct world)
    RETICK_UINT(seed)
    RETICK_TEXT(name)
    RETICK_ARRAY(units) RETICK_FIELD(units[0], unit_table)
    RETICK_ARRAY(grid) RETICK_ARRAY(grid[0]) RETICK_UINT(grid[0][0])
    RETICK_ARRAY(slots) RETICK_INT(slots[0].item) RETICK_INT(slots[0].count)
    RETICK_UINT(queued)
    RETICK_LIST(queue, queued) RETICK_INT(queue[0])
    RETICK_ARRAY(shots) RETICK_FIELD(shots[0], shot_table) RETICK_IF(shots[0], shots[0].live)
    RETICK_POINTER(chosen)
    RETICK_BYTES(blob)
RETICK_END
