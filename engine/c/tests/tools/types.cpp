// Types of every kind that `retick describe` reads. With their tables it records one state: types FOLDER.
#include <retick.h>

#include <array>
#include <string>
#include <vector>

namespace game {
enum class Stance : uint8_t { Standing, Crouching };
template <class T, int N> struct Vec { T parts[N]; };
struct Empty {};
struct Body { float mass = 2.5f; };

class Fighter : public Body, public Empty {
  public:
    virtual ~Fighter() = default;
    int sum() const { return health_ + codes_[1].code + static_cast<int>(mood_); }

    Stance stance = Stance::Crouching;
    Vec<int16_t, 2> pos{{-3, 4}};
    std::array<std::array<uint8_t, 2>, 2> grid{{{1, 2}, {3, 250}}};
    struct { bool is_up = true; char name[8] = "kim"; } tag;
    union { int32_t x = -7; uint32_t bits; };
    union { int8_t small; double large; } either{1};
    unsigned lean : 3;
    std::string title;
    std::vector<int> moves;
    Fighter *target = nullptr;
    void (*think)() = nullptr;
    static int count;

    Fighter() : lean(5) {}

  private:
    enum Mood { Calm, Angry };
    struct Code { int16_t code; };
    int32_t health_ = 100;
    Code codes_[2] = {{8}, {9}};
    Mood mood_ = Angry;
};
} // namespace game

#ifdef TABLES
#include TABLES
#else
#define game_Fighter_table nullptr
#endif

int main(int argc, char **argv) {
    const game::Fighter fighter;
    retick_settings settings{};
    settings.game = "types";
    settings.folder = argv[argc - 1];
    settings.state = [](retick_state *state, const void *game) {
        RETICK_VALUE(state, "", static_cast<const game::Fighter *>(game), game_Fighter_table);
    };
    retick_recorder *recorder = retick_start(&settings, &fighter);
    return retick_finish(&recorder) != 0 || fighter.sum() != 110;
}
