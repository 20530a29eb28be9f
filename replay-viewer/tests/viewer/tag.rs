//! A tiny game: runners go round in circles, and tag the next one where they last saw them.

use std::path::Path;

use retick::internal::replay::{Record, RecordSink, Replay, Writer};
use retick::lab::{Lab, Scenario};
use retick::math::{Angle, Circle, Fx, Segment, Vec2};
use retick::scene::{Layer, Scene};
use retick::sim::{Blend, Frame, ShotResult, ShotTest};
use retick::{Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

/// A link on which inputs come late now and then.
pub(crate) const ROUGH: &str = "players = 3\nseconds = 12\nrtt = 100\njitter = 30\nloss = 20";
/// Player 1 leaves on about tick 450.
pub(crate) const LEAVING: &str = "players = 2\nseconds = 12\n[[client]]\nplayer = 1\nleave = 7.5";
/// A perfect link but for its delay, and one desync.
pub(crate) const FAULTY: &str =
    "players = 2\nseconds = 12\nrtt = 100\nfault = 'client1:300:runners[1].pos.x'";
/// Of three peers, the last goes wrong on tick 60.
pub(crate) const THREE_PEERS: &str =
    "mode = 'p2p'\nplayers = 3\nseconds = 5\nrtt = 100\nfault = 'peer2:60:runners[1].pos.x'";

#[derive(Serialize, Deserialize)]
pub(crate) struct Tag {
    pub(crate) has_scene: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Field {
    runners: Vec<Runner>,
    tags: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Runner {
    id: PlayerId,
    name: String,
    pos: Vec2,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stick {
    way: Angle,
    tag: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Tagged { by: PlayerId },
    Left { runner: PlayerId },
}

impl Blend for Runner {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        Self { pos: self.pos.blend(&to.pos, fraction), ..self.clone() }
    }
}

impl Field {
    fn runner(&self, id: PlayerId) -> Option<&Runner> {
        self.runners.iter().find(|runner| runner.id == id)
    }
}

impl Simulation for Tag {
    /// It would clear a terminal that printed it as it is.
    const ID: &'static str = "tag\u{1b}[2J/..";
    const VERSION: u32 = 3;

    type State = Field;
    type Input = Stick;
    type Event = Event;

    fn start(&self) -> Field {
        Field::default()
    }

    fn step(&self, field: &mut Field, step: &mut Step<'_, Self>) {
        for &id in &step.commands().joins {
            let pos = Vec2::from_ints(3 * i32::from(id.slot()), 0);
            field.runners.push(Runner { id, name: format!("Runner {id}"), pos });
        }
        for &runner in &step.commands().leaves {
            step.emit(runner, 1, Event::Left { runner });
        }
        for command in &step.commands().inputs {
            let Some(me) = field.runners.iter_mut().find(|r| r.id == command.player) else {
                continue;
            };
            me.pos += command.input.way.direction() * Fx::ratio(1, 8);
            let (from, other) = (me.pos, PlayerId::new(command.player.slot() ^ 1));
            let now = field.runner(other).cloned();
            let seen = step.seen(command.view).map(|seen| seen.entity(|f| f.runner(other), |_| ()));
            if let (true, Some(shot), Some(then)) =
                (command.input.tag, command.shot(), seen.unwrap_or(now.clone()))
            {
                let (path, body) =
                    (Segment::new(from, then.pos), |r: Runner| Circle::new(r.pos, Fx::HALF));
                let test = ShotTest::new(shot, command.view, path, Fx::ZERO, ShotResult::Hit);
                step.tested(test.against(other, body(then), now.map(body)));
                step.emit(shot, 0, Event::Tagged { by: command.player });
                field.tags += 1;
            }
        }
        retick::checkpoint("moved", &field.runners);
    }

    fn hints() -> Hints {
        Hints::new().entities("runners")
    }

    fn scene(&self) -> Option<Scene> {
        let runners = Layer::new("runners", "pos.x", "pos.y").label("name");
        self.has_scene
            .then(|| Scene::new([-12.0; 2], [12.0; 2]).layer(runners).readout("Tags", "tags"))
    }
}

impl Networked for Tag {}

pub(crate) fn lab(game: Tag, scenario: &str) -> Lab<'static, Tag> {
    let scenario: Scenario = scenario.parse().unwrap();
    Lab::new(game, &scenario, |_, _| {
        let mut inputs = 0;
        move |_: &Tag, _: &Frame<Tag>| {
            inputs += 1;
            Stick { way: Angle::from_degrees(inputs / 10 * 20), tag: inputs % 250 == 0 }
        }
    })
}

pub(crate) fn play(scenario: &str) -> Replay {
    lab(Tag { has_scene: true }, scenario).record().unwrap()
}

/// The server's steps of a match as one file, with `extra` records among them.
pub(crate) fn amended(scenario: &str, extra: impl IntoIterator<Item = Record>) -> Vec<u8> {
    let (replay, mut extra) = (play(scenario), Vec::from_iter(extra));
    let server = &replay.timelines()[0];
    let mut writer = Writer::new(Vec::new(), server.header().clone()).unwrap();
    for chunk in server.chunks().map(Result::unwrap) {
        chunk.snapshots.into_iter().for_each(|snapshot| writer.record(Record::Snapshot(snapshot)));
        for mut version in chunk.versions {
            let (tick, outcome) = (version.tick, version.outcome.take().unwrap());
            let is_due = |record: &mut Record| !matches!(record, Record::Mark(m) if m.tick > tick);
            let step = [Record::Begin(version), Record::Outcome(outcome)];
            step.into_iter().chain(extra.extract_if(.., is_due)).for_each(|r| writer.record(r));
        }
    }
    writer.finish().unwrap()
}

pub(crate) fn record(scenario: &str, folder: &Path) -> Replay {
    lab(Tag { has_scene: true }, scenario).record_to(folder).unwrap()
}
