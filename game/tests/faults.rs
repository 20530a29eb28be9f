//! Planted desyncs are found where they were planted, and healthy peers raise no alarm.

use retick::internal::analysis::{self, Cause, Desync, DesyncKind, Finding, Track};
use retick::internal::sim::{Favor, Touch};
use retick::lab::Scenario;
use retick::math::Rng;
use retick::p2p::SyncTest;
use retick::replay::{Peer, Replay};
use retick::schema::{Path, Value};
use retick::{Entity, Networked, PlayerId, Tick};
use shrine::{Bot, Shrine};

const MATCHES: u64 = 10;
const FAULTS_PER_MATCH: usize = 10;

/// A match, as flags of `shrine simulate`.
#[derive(Clone)]
struct Flags(Vec<(&'static str, String)>);

impl Flags {
    fn drawn(mode: &str, seed: u64, rng: &mut Rng) -> Self {
        Self(Vec::new())
            .with("mode", mode)
            .with("seed", seed)
            .with("players", 2 + seed % 3)
            .with("seconds", 4)
            .with("rtt", rng.below(200))
            .with("jitter", rng.below(10))
            .with("loss", rng.below(10))
    }

    fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.0.push((name, value.to_string()));
        self
    }

    fn play(&self) -> Replay {
        let scenario = self.0.iter().try_fold(Scenario::default(), |s, (k, v)| s.with(k, v));
        shrine::bot_match(&scenario.unwrap()).record().unwrap_or_else(|e| panic!("{e}; {self}"))
    }
}

impl std::fmt::Display for Flags {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("to repeat it: shrine simulate --out match")?;
        self.0.iter().try_for_each(|(name, value)| write!(f, " --{name} '{value}'"))
    }
}

struct Fault {
    peer: Peer,
    tick: Tick,
    path: Path,
    /// The player or the shot that the field is of.
    entity: Option<Entity>,
}

/// Every number and boolean of a state, other than ids.
fn fields(value: &Value, path: &Path, entity: Option<Entity>) -> Vec<(Path, Option<Entity>)> {
    let entity = match value.get(&Path::default().field("id")) {
        Some(&Value::Player(player)) => Some(player.into()),
        Some(&Value::Shot(shot)) => Some(shot.into()),
        _ => entity,
    };
    let is_id = [".id", ".player"].iter().any(|name| path.to_string().ends_with(name));
    let own = (value.to_f64().is_some() && !is_id).then(|| (path.clone(), entity));
    let inner = value.children(path).into_iter().flat_map(|(path, v)| fields(v, &path, entity));
    own.into_iter().chain(inner).collect()
}

impl Fault {
    /// Up to its tick a faulty match is as the healthy one, which so has the fields to choose from.
    /// `None` if the machine that was drawn has none that will do.
    fn draw(
        healthy: &Replay,
        rng: &mut Rng,
        accepts: impl Fn(Peer, Option<Entity>) -> bool,
    ) -> Option<Self> {
        let timeline = &healthy.timelines()[rng.below(healthy.timelines().len() as u32) as usize];
        let (peer, tick) = (timeline.peer(), Tick(60 + rng.below(150)));
        let state = Track::new(timeline).state(tick).unwrap().unwrap();
        let mut all = fields(&healthy.header().state.value(&state), &Path::default(), None);
        all.retain(|(_, entity)| accepts(peer, *entity));
        let (path, entity) = all.get(rng.below(all.len().max(1) as u32) as usize)?.clone();
        Some(Self { peer, tick, path, entity })
    }

    fn drawn(
        healthy: &Replay,
        rng: &mut Rng,
        accepts: impl Fn(Peer, Option<Entity>) -> bool,
    ) -> Self {
        std::iter::repeat_with(|| Self::draw(healthy, rng, &accepts)).flatten().next().unwrap()
    }

    /// Plays the match with the fault, demands that `verify` and `diagnose` name it, and gives what `explain` says.
    fn plant(&self, flags: &Flags) -> (Flags, Option<Desync>) {
        let flags =
            flags.clone().with("fault", format!("{}:{}:{}", self.peer, self.tick, self.path));
        let flags = flags.with("seconds", f64::from(self.tick.0 / 15 + 3) / 4.0);
        let replay = flags.play();
        let verified = replay.timelines().iter().map(|t| analysis::verify::<Shrine>(t).unwrap());
        let named = verified.filter_map(|v| v.mismatch.map(|m| (v.peer, m.tick, m.path)));
        assert_eq!(
            named.collect::<Vec<_>>(),
            [(self.peer, self.tick, self.path.clone())],
            "{flags}"
        );
        let desync = analysis::diagnose::<Shrine>(&replay).unwrap().desync.unwrap();
        let named = (desync.tick, desync.kind, &desync.machines[..]);
        assert_eq!(named, (self.tick, DesyncKind::Machine, &[self.peer][..]), "{desync}; {flags}");
        // A client's list of bullets may be in other positions than the server's.
        let name = |path: &Path| path.to_string().replace(|c: char| c.is_ascii_digit(), "");
        assert_eq!(desync.path().map(name), Some(name(&self.path)), "{flags}");
        (flags, analysis::explain(&replay).unwrap().desync)
    }

    /// Judged by the healthy match alone: the field is of a player or a shot that its
    /// client predicted without a correction, and nothing else touched it on that tick.
    fn is_comparable(&self, healthy: &Replay, findings: &[Finding]) -> bool {
        let Some((entity, owner)) = self.entity.and_then(|e| Some((e, e.owner()?))) else {
            return false;
        };
        let client = Peer::Client(owner);
        let is_corrected = findings.iter().any(|finding| {
            matches!(finding, Finding::Correction(c)
                if c.peer == client && (c.since..=c.tick).contains(&self.tick))
        });
        let is_touched = [Peer::Server, client].into_iter().any(|peer| {
            let step = Track::new(healthy.timeline(peer).unwrap()).last_version(self.tick).unwrap();
            let outcome = step.unwrap().outcome.unwrap();
            let mut events = outcome.events.iter();
            outcome.touches.iter().any(|&Touch(one, other)| one == entity || other == entity)
                || events.any(|event| event.id.subject == entity || event.others.contains(&entity))
        });
        [Peer::Server, client].contains(&self.peer) && !is_corrected && !is_touched
    }
}

#[test]
fn a_hundred_faults_among_peers_are_each_named() {
    for seed in 0..MATCHES {
        let mut rng = Rng::new(seed);
        let flags = Flags::drawn("p2p", seed, &mut rng).with("input-delay", rng.below(4));
        let healthy = flags.play();
        for _ in 0..FAULTS_PER_MATCH {
            let fault = Fault::drawn(&healthy, &mut rng, |_, _| true);
            let (flags, desync) = fault.plant(&flags);
            let desync = desync.unwrap_or_else(|| panic!("no desync; {flags}"));
            let paths: Vec<_> = desync.fields.iter().map(|field| &field.path).collect();
            assert_eq!((desync.tick, paths), (fault.tick, vec![&fault.path]), "{flags}");
            let odd_one_out = (healthy.timelines().len() > 2).then_some(fault.peer);
            assert_eq!((desync.odd_one_out, desync.inputs_equal), (odd_one_out, true), "{flags}");
        }
    }
}

#[test]
fn a_hundred_faults_with_a_server_are_each_verified_and_never_misnamed() {
    let (mut comparable, mut explained) = (0, 0);
    for seed in 0..MATCHES {
        let mut rng = Rng::new(seed);
        let scope = if seed % 5 == 4 { "all" } else { "own" };
        let flags = Flags::drawn("server", seed, &mut rng).with("predict", scope);
        let (healthy, mut findings) = (flags.play(), Vec::new());
        analysis::scan(&healthy, &mut findings).unwrap();
        for number in 0..FAULTS_PER_MATCH {
            // Most fields are not predicted, so every other fault is put into one that is.
            let fault = Fault::drawn(&healthy, &mut rng, |peer, entity| {
                let owner = entity.and_then(Entity::owner);
                number % 2 == 0
                    || owner.is_some() && (peer == Peer::Server || peer.player() == owner)
            });
            let (flags, desync) = fault.plant(&flags);
            if fault.is_comparable(&healthy, &findings) {
                assert!(desync.is_some(), "no desync; {flags}");
                comparable += 1;
            }
            let Some(desync) = desync else { continue };
            // A client's list of bullets may be in other positions than the server's.
            let name = |path: &Path| path.to_string().replace(|c: char| c.is_ascii_digit(), "");
            let [field] = &desync.fields[..] else { panic!("{desync}; {flags}") };
            assert_eq!(
                (desync.tick, name(&field.path)),
                (fault.tick, name(&fault.path)),
                "{flags}"
            );
            assert!(
                fault.entity.map_or(field.path == fault.path, |e| e == field.entity),
                "{flags}"
            );
            explained += 1;
        }
    }
    println!("{comparable} faults were surely comparable, and explain named {explained}");
    assert!(comparable >= 30, "only {comparable} faults were comparable");
}

/// The manual's rates come from here, with `RETICK_FAULTS=120`. Each line that it prints repeats a fault.
#[test]
fn explain_names_most_faults_in_what_a_client_predicts() {
    let count: u64 = std::env::var("RETICK_FAULTS").map_or(8, |count| count.parse().unwrap());
    type Kind = (&'static str, fn(Peer, Option<Entity>) -> bool);
    let kinds: [Kind; 3] = [
        ("any field", |_, _| true),
        ("a player, on the server", |peer, entity| {
            peer == Peer::Server && matches!(entity, Some(Entity::Player(_)))
        }),
        ("a player, on their client", |peer, entity| {
            entity.is_some() && entity == peer.player().map(Entity::Player)
        }),
    ];
    let mut rates = Vec::new();
    for scope in ["own", "all", "aim"] {
        let mut named = [0; 3];
        for seed in 0..count.div_ceil(4) {
            let mut rng = Rng::new(1000 + seed);
            let flags = Flags::drawn("server", seed, &mut rng).with("predict", scope);
            let healthy = flags.play();
            for (position, (kind, accepts)) in
                kinds.iter().enumerate().cycle().take(4 * kinds.len())
            {
                let fault = Fault::drawn(&healthy, &mut rng, accepts);
                let (flags, desync) = fault.plant(&flags);
                assert!(desync.as_ref().is_none_or(|desync| desync.tick == fault.tick), "{flags}");
                println!("{scope}; {kind}; {}; {flags}", desync.is_some());
                named[position] += u64::from(desync.is_some());
            }
        }
        println!(
            "under `{scope}`, of {count} each: {:?}",
            kinds.iter().map(|kind| kind.0).zip(named).collect::<Vec<_>>()
        );
        rates.push(named);
    }
    // Under `aim` only the view direction is predicted.
    assert!(rates[..2].iter().all(|[_, server, client]| server + client > count), "{rates:?}");
}

#[test]
fn healthy_peers_raise_no_alarm_on_the_worst_network() {
    for players in 2..=4 {
        let flags = Flags::drawn("p2p", players, &mut Rng::new(players)).with("players", players);
        let flags =
            flags.with("seconds", 10).with("rtt", 300).with("loss", 20).with("spectators", 1);
        let report = analysis::explain(&flags.play()).unwrap();
        assert_eq!(report.desync, None, "{flags}");
        assert!(report.causes.total() > 100, "{flags}");
        assert_eq!(report.causes.of(Cause::RemoteInput), report.causes.total(), "{flags}");
    }
}

#[test]
fn shrine_passes_the_determinism_check_and_the_sync_test() {
    let game = Shrine::new(4, 60, Favor::Shooter);
    let mut bots: Vec<_> = (0..4).map(|seed| Bot::new(&game, seed)).collect();
    let mut play = |state: &shrine::State, player: PlayerId| {
        bots[usize::from(player.slot())].act(&game, state, player, &game.projectiles(state))
    };
    analysis::check_determinism(game.clone(), 4, 1200, &mut play).unwrap();

    let (mut test, mut bullets) = (SyncTest::<Shrine>::new(game.clone(), 4, 7).unwrap(), 0);
    for _ in 0..1200 {
        let inputs = [0, 1, 2, 3].map(|slot| play(test.state(), PlayerId::new(slot)));
        test.tick(&inputs, &mut ()).unwrap();
        bullets += test.state().bullets.len();
    }
    assert!(bullets > 0);
}
