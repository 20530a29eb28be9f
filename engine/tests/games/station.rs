//! A game with as many things as a test wants, in sectors that may be hidden from each other.

use retick::math::{Fx, Rng};
use retick::sim::{Chat, Envelope, Event, Message, Outbox, Visibility};
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

pub(crate) const SECTORS: u32 = 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Station {
    pub(crate) things: u32,
    /// So many of them, from the first on, tremble unpredictably.
    pub(crate) movers: u32,
    /// Whether a player knows only their own sector.
    pub(crate) hides: bool,
    /// Whether the step depends on something that saving loses.
    pub(crate) forgets: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Deck {
    pub(crate) crew: Vec<Member>,
    pub(crate) things: Vec<Thing>,
    pub(crate) vault: u64,
    pub(crate) steps: u32,
    #[serde(skip)]
    pub(crate) unsaved: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Member {
    pub(crate) id: PlayerId,
    pub(crate) x: Fx,
    pub(crate) hops: u32,
    pub(crate) pocket: u64,
    /// Private, and yet a number that screens blend.
    pub(crate) charge: Fx,
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub(crate) struct Thing {
    pub(crate) id: u32,
    pub(crate) x: Fx,
    pub(crate) label: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub(crate) stride: i8,
    /// On to the next sector.
    pub(crate) hop: bool,
}

/// A hop, which gives away what is in the pocket.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Jingle(u64);

/// From a player it fills their pocket. From the server it fills the vault, and labels the last thing.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stash(pub(crate) u64);

impl Message for Stash {
    const KIND: &'static str = "stash";
}

pub(crate) fn stash(secret: u64) -> Envelope {
    Envelope::new(&Stash(secret)).unwrap()
}

impl Deck {
    pub(crate) fn member(&self, player: PlayerId) -> Option<&Member> {
        self.crew.iter().find(|member| member.id == player)
    }

    fn sector(&self, player: PlayerId) -> Option<u32> {
        Some((u32::from(player.slot()) + self.member(player)?.hops) % SECTORS)
    }
}

impl Simulation for Station {
    const ID: &'static str = "station";
    const VERSION: u32 = 1;
    type State = Deck;
    type Input = Keys;
    type Event = Jingle;

    fn start(&self) -> Deck {
        let thing = |id| Thing {
            id,
            x: Rng::new(id.into()).between(Fx::ZERO, Fx::from_int(900)),
            label: 0,
        };
        Deck { things: (0..self.things).map(thing).collect(), ..Deck::default() }
    }

    fn step(&self, deck: &mut Deck, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        deck.crew.retain(|member| !commands.leaves.contains(&member.id));
        let recruit = |&id| Member { id, charge: Fx::from_int(100), ..Member::default() };
        deck.crew.extend(commands.joins.iter().map(recruit));
        for (sender, Stash(secret)) in commands.received() {
            if let Some(member) = deck.crew.iter_mut().find(|member| Some(member.id) == sender) {
                member.pocket = secret;
            } else if let (None, Some(last)) = (sender, deck.things.last_mut()) {
                (deck.vault, last.label) = (secret, secret);
            }
        }
        for member in &mut deck.crew {
            for command in commands.of(member.id) {
                member.x += Fx::ratio(command.input.stride.into(), 100);
                if command.input.hop {
                    member.hops += 1;
                    step.emit(member.id, member.hops.into(), Jingle(member.pocket));
                }
            }
        }
        if step.simulates(Entity::World) {
            for thing in deck.things.iter_mut().take_while(|thing| thing.id < self.movers) {
                let mut rng = Rng::keyed(step.tick().0.into(), &[thing.id.into()]);
                thing.x += rng.between(-Fx::HALF, Fx::HALF);
            }
        }
        if self.forgets {
            deck.unsaved += 1;
            deck.steps = deck.unsaved;
        }
    }

    fn hints() -> Hints {
        let hints = Hints::new().entities("crew").entities("things");
        hints.private("crew[].pocket").private("crew[].charge").private("vault")
    }
}

impl Networked for Station {
    fn visibility(&self, deck: &Deck, player: PlayerId, entity: Entity) -> Visibility {
        let sector = match entity {
            _ if !self.hides => return Visibility::Whole,
            Entity::Player(other) => deck.sector(other),
            Entity::Other { id, .. } => Some(id as u32 % SECTORS),
            _ => None,
        };
        match entity {
            _ if sector != deck.sector(player) => Visibility::Hidden,
            // Once player 0 has gone beyond 1, they can look into the pockets of player 10.
            Entity::Player(other)
                if player.slot() == 0
                    && deck.member(player).is_some_and(|me| me.x > Fx::ONE)
                    && other.slot() == 10 =>
            {
                Visibility::Whole
            }
            _ => Visibility::Public,
        }
    }

    fn reveals(&self, _: &Deck, player: PlayerId, event: &Event<Jingle>) -> bool {
        !self.hides || event.id.subject == player.into()
    }

    fn send_priority(&self, _: &Deck, _: PlayerId, entity: Entity) -> u32 {
        if matches!(entity, Entity::Other { id: 0..10, .. }) { 100 } else { 1 }
    }

    fn on_message(&self, _: &Deck, message: Envelope, outbox: &mut Outbox) {
        match message.kind() {
            Stash::KIND => outbox.command(message),
            Chat::KIND => outbox.send_to_all(message),
            _ => {}
        }
    }
}
