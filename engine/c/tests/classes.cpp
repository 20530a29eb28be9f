// Records C++ classes twice, in the folder that it is given. The second peer differs on tick 3.
#include <retick.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace game {

enum class Stance : std::uint8_t { Standing, Crouching = 200 };

template <class A, class B> struct Pair { A first; B second; };

struct Body {
    virtual ~Body() = default;
    double x = 1.5;
    char layer = 1;
};

struct Named {
    virtual ~Named() = default;
    std::string name = "not recorded";
    int layer = 2;
};

class Sealed {
    int secret_ = 7;
    short codes_[2] = {8, 9};

public:
    int sum() const { return secret_ + codes_[0]; }
};

class Fighter : public Body, private Named {
    friend void fighter_table(retick_table *);
    int health_ = 100;

public:
    unsigned id = 0;
    Stance stance = Stance::Crouching;
    bool blocking : 1;
    std::array<std::array<Pair<int, float>, 2>, 2> boxes{};
    union { int combo = 3; unsigned raw; };
    std::unique_ptr<int> cache;
    Sealed sealed;

    Fighter() : blocking(true) {}
    void hurt() { --health_; }
};

RETICK_ENUM(stance_table)
    RETICK_NAME(game::Stance::Standing)
    RETICK_NAME(Stance::Crouching)
RETICK_END

RETICK_STRUCT(pair_table, Pair<int, float>)
    RETICK_INT(first)
    RETICK_FLOAT(second)
RETICK_END

RETICK_STRUCT(body_table, Body)
    RETICK_FLOAT(x)
    RETICK_INT(layer)
RETICK_END

RETICK_STRUCT(named_table, Named)
    RETICK_SKIP(name)
    RETICK_INT(layer)
RETICK_END

RETICK_STRUCT(sealed_table, Sealed)
    RETICK_SIZE(8)
    RETICK_AT("secret_", 0, 4, retick_int)
    RETICK_ARRAY_AT("codes_", 4, 4, 2) RETICK_AT("codes_[0]", 4, 2, retick_int)
RETICK_END

RETICK_STRUCT(fighter_table, game::Fighter)
    RETICK_BASE(body_table, Body)
    RETICK_BASE(named_table, Named)
    RETICK_INT(health_)
    RETICK_UINT(id)
    RETICK_FIELD(stance, stance_table)
    RETICK_BITS(blocking)
    RETICK_ARRAY(boxes) RETICK_ARRAY(boxes[0]) RETICK_FIELD(boxes[0][0], pair_table)
    RETICK_INT(combo)
    RETICK_POINTER(cache)
    RETICK_FIELD(sealed, sealed_table)
RETICK_END

struct Dice {
    retick_recorder *recorder = nullptr;
    unsigned seed = 1;

    unsigned roll(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
        retick_wrote(recorder, "seed", file, line, nullptr, 0);
        return seed = seed * 69069 + 1;
    }
};

struct World {
    std::vector<std::unique_ptr<Fighter>> fighters;
    std::vector<Pair<int, float>> sparks;
    Dice dice;
};

} // namespace game

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (unsigned slot = 0; slot < 2; slot++) {
        game::World world;
        world.fighters.push_back(std::make_unique<game::Fighter>());
        world.fighters[0]->id = 40;

        retick_settings settings{};
        settings.game = "classes";
        settings.folder = argv[1];
        settings.slot = slot;
        settings.state = [](retick_state *state, const void *shown) {
            const auto &it = *static_cast<const game::World *>(shown);
            RETICK_VALUE(state, "seed", &it.dice.seed, retick_uint);
            RETICK_ITEMS(state, "sparks", it.sparks.data(), it.sparks.size(), game::pair_table);
            retick_objects(state, "fighters", game::fighter_table);
            for (const auto &fighter : it.fighters) RETICK_OBJECT(state, fighter->id, fighter.get());
        };
        world.dice.recorder = retick_start(&settings, &world);
        for (int tick = 1; tick <= 5; tick++) {
            retick_begin(world.dice.recorder, nullptr, 0, 0);
            world.sparks.push_back({tick, 0.5F});
            world.dice.roll();
            if (slot == 1 && tick == 3 && world.dice.roll() > 0) world.fighters[0]->hurt(); // planted
            retick_end(world.dice.recorder, &world);
        }
        if (retick_finish(&world.dice.recorder) != 0) return 1;
    }
}
