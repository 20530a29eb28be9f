// Air hockey for two peers with GGPO-style rollback, over a pretended network with 6 ticks of delay.
// It records both into the folder that it is given. The lines that recording adds say so.
#include <retick.h> // added

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr std::int32_t unit = 256; // Positions have 8 fraction bits.
constexpr std::int32_t width = 80 * unit, height = 48 * unit, reach = 5 * unit;
constexpr std::uint32_t delay = 6, match_ticks = 600;

struct Input {
    std::int8_t x, y;
    bool operator!=(Input other) const { return x != other.x || y != other.y; }
};
enum class Role : std::uint8_t { Left, Right, Puck };
struct Body { std::uint8_t id; Role role; std::int32_t x, y, vx, vy; };
struct Game { std::array<Body, 3> bodies; std::array<std::uint16_t, 2> goals; };

RETICK_STRUCT(input_table, Input)
    RETICK_INT(x)
    RETICK_INT(y)
RETICK_END

RETICK_ENUM(role_table)
    RETICK_NAME(Role::Left)
    RETICK_NAME(Role::Right)
    RETICK_NAME(Role::Puck)
RETICK_END

RETICK_STRUCT(body_table, Body)
    RETICK_UINT(id)
    RETICK_FIELD(role, role_table)
    RETICK_FIXED(x, 8)
    RETICK_FIXED(y, 8)
    RETICK_FIXED(vx, 8)
    RETICK_FIXED(vy, 8)
RETICK_END

RETICK_STRUCT(game_table, Game)
    RETICK_ARRAY(bodies) RETICK_FIELD(bodies[0], body_table)
    RETICK_ARRAY(goals) RETICK_UINT(goals[0])
RETICK_END

constexpr const char *scene = R"(
[scene]
min = [0, 0]
max = [80, 48]
backdrop = [{ kind = "line", from = [40, 0], to = [40, 48], width = 0.3, color = "#606070" }]
layer = [{ items = "bodies", x = "x", y = "y", radius = 2.5, color_by = "role", label = "role" }]
readout = [{ label = "Left", field = "goals[0]" }, { label = "Right", field = "goals[1]" }]
)";

void step(Game &game, const std::array<Input, 2> &inputs) {
    Body &puck = game.bodies[2];
    for (std::size_t slot = 0; slot < 2; slot++) {
        Body &mallet = game.bodies[slot];
        mallet.vx = inputs[slot].x * unit / 2;
        mallet.vy = inputs[slot].y * unit / 2;
        mallet.x = std::clamp(mallet.x + mallet.vx, 0, width);
        mallet.y = std::clamp(mallet.y + mallet.vy, 0, height);
        const std::int32_t dx = puck.x - mallet.x, dy = puck.y - mallet.y;
        if (dx * dx + dy * dy < reach * reach) {
            puck.vx = dx / 6 + mallet.vx / 2;
            puck.vy = dy / 6 + mallet.vy / 2;
        }
    }
    puck.x += puck.vx;
    puck.y += puck.vy;
    if (puck.y < 0 || puck.y > height) puck.vy = puck.y < 0 ? std::abs(puck.vy) : -std::abs(puck.vy);
    if (puck.x < 0 || puck.x > width) {
        game.goals[puck.x < 0 ? 1 : 0]++;
        puck = {2, Role::Puck, width / 2, height / 2, 0, unit / 4};
    }
}

class Peer {
public:
    Peer(const char *folder, std::uint32_t slot) : slot_(slot) {
        retick_settings settings{}; // added
        settings.game = "hockey", settings.folder = folder, settings.match_id = 1; // added
        settings.slot = slot, settings.input = input_table, settings.hints = scene; // added
        settings.state = [](retick_state *state, const void *game) { // added
            RETICK_VALUE(state, "", static_cast<const Game *>(game), game_table); // added
        }; // added
        recorder_ = retick_start(&settings, &game_); // added
    }

    // A bot that heads for the back of the puck, and decides anew every ninth tick.
    Input decide() {
        const Body &own = game_.bodies[slot_], &puck = game_.bodies[2];
        const auto towards = [](std::int32_t way) { return static_cast<std::int8_t>(std::clamp(way / unit, -1, 1)); };
        const std::int32_t behind = slot_ == 0 ? -2 * unit : 2 * unit;
        const Input anew{towards(puck.x + behind - own.x), towards(puck.y - own.y)};
        own_.push_back(own_.size() % 9 == 0 ? anew : own_.back());
        return own_.back();
    }

    // Takes the other player's next input, and rolls back if it was guessed wrongly.
    void receive(Input input) {
        const bool was_wrong = input != guess();
        const auto before = static_cast<std::uint32_t>(remote_.size());
        remote_.push_back(input);
        if (was_wrong) {
            game_ = saves_[before];
            saves_.resize(before);
            retick_restore(recorder_, before, &game_); // added
        }
        retick_confirm(recorder_, before + 1); // added
    }

    void catch_up() {
        while (saves_.size() < own_.size()) {
            const std::size_t tick = saves_.size();
            saves_.push_back(game_);
            retick_observe(recorder_, &game_); // added
            std::array<Input, 2> inputs{};
            inputs[slot_] = own_[tick];
            const bool is_known = tick < remote_.size();
            inputs[1 - slot_] = is_known ? remote_[tick] : guess();
            retick_begin_with(recorder_, inputs.data(), sizeof(Input), 2, is_known ? 0 : 2U >> slot_, 0); // added
            step(game_, inputs);
            retick_end(recorder_, &game_); // added
        }
    }

    bool finish() { return retick_finish(&recorder_) == 0; } // added

private:
    Input guess() const { return remote_.empty() ? Input{} : remote_.back(); }

    std::uint32_t slot_;
    Game game_{{{{0, Role::Left, 10 * unit, 20 * unit, 0, 0},
                 {1, Role::Right, 70 * unit, 30 * unit, 0, 0},
                 {2, Role::Puck, width / 2, height / 2, 0, unit / 4}}},
               {}};
    std::vector<Game> saves_;
    std::vector<Input> own_, remote_;
    retick_recorder *recorder_ = nullptr; // added
};

} // namespace

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)std::fputs("usage: rollback FOLDER\n", stderr);
        return 2;
    }
    std::array<Peer, 2> peers{Peer(argv[1], 0), Peer(argv[1], 1)};
    std::array<std::vector<Input>, 2> sent;
    for (std::uint32_t now = 0; now < match_ticks + delay; now++) {
        for (std::size_t slot = 0; slot < 2; slot++) {
            if (now >= delay) peers[slot].receive(sent[1 - slot][now - delay]);
            if (now < match_ticks) sent[slot].push_back(peers[slot].decide());
            peers[slot].catch_up();
        }
    }
    return peers[0].finish() && peers[1].finish() ? 0 : 1;
}
