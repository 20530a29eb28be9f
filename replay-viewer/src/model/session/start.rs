//! A moment of a match as a place to start: from a command line or a link, and back into one.

use clap::value_parser;
use retick::Tick;
use retick::replay::Peer;

use super::{Alignment, CLOSE_SPAN, Inspector, Session};
use crate::camera::View;

/// Where a session opens. Its fields are also the flags of `retick view`.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
pub(crate) struct Start {
    /// The tick to open at. By default that of the first desync, or else of the largest correction
    #[arg(long, requires = "paths", value_name = "N", value_parser = tick)]
    pub(crate) tick: Option<Tick>,
    /// The machine to look at
    #[arg(long, requires = "paths", value_name = "NAME")]
    pub(crate) peer: Option<Peer>,
    /// The machines whose worlds are shown. By default the first two.
    #[arg(skip)]
    pub(crate) panes: [Option<Peer>; 3],
    /// The inspector to open. By default the one that suits the problem there
    #[arg(long = "inspect", requires = "paths", value_name = "NAME")]
    pub(crate) inspector: Option<Inspector>,
    /// How to line the machines up
    #[arg(long = "align", requires = "paths", value_name = "BY", default_value = "tick")]
    pub(crate) alignment: Alignment,
    /// From where a 3D world is seen: top, side or orbit
    #[arg(long = "camera", requires = "paths", value_name = "FROM", value_parser = view)]
    pub(crate) view: Option<View>,
    /// How many ticks the timeline spans
    #[arg(long, requires = "paths", value_name = "TICKS", value_parser = value_parser!(u32).range(1..))]
    pub(crate) span: Option<u32>,
    /// Watch the match as a player would: one large world, and no debugging panels
    #[arg(long = "watch", requires = "paths")]
    pub(crate) is_watching: bool,
}

fn tick(text: &str) -> Result<Tick, std::num::ParseIntError> {
    text.parse().map(Tick)
}

fn view(name: &str) -> Result<View, &'static str> {
    let view = View::ALL.into_iter().find(|view| view.name().eq_ignore_ascii_case(name));
    view.ok_or("the possible values are top, side and orbit")
}

impl Session {
    /// Goes there now, and to the problem there once the survey has found it.
    pub(crate) fn go(&mut self, start: Start) {
        let (peers, mut panes) = (self.peers(), Vec::new());
        for peer in start.panes.into_iter().flatten().filter(|peer| peers.contains(peer)) {
            panes.extend((!panes.contains(&peer)).then_some(peer));
        }
        if let Some(&last) = panes.last() {
            (self.focus, self.panes) = (last, panes);
        }
        if let Some(peer) = start.peer.filter(|peer| peers.contains(peer)) {
            self.set_focus(peer);
        }
        (self.alignment, self.is_watching) = (start.alignment, start.is_watching);
        (self.inspector, self.problem) = (start.inspector.unwrap_or_default(), None);
        self.view = start.view.unwrap_or(self.view);
        self.playhead.pause();
        start.tick.into_iter().for_each(|tick| self.seek(tick.0.into()));
        if start.tick.is_some() || start.span.is_some() {
            self.axis.center(self.playhead.moment(), start.span.map_or(CLOSE_SPAN, f64::from));
        }
        let player = start.peer.and_then(Peer::player).filter(|_| start.is_watching);
        player.into_iter().for_each(|player| self.follow(player.into()));
        self.start = Some(start).filter(|start| !start.is_watching);
    }

    /// The present moment. When watching, the machine is that of the player who is followed.
    #[cfg(target_family = "wasm")]
    pub(crate) fn as_start(&self) -> Start {
        let followed =
            self.entity.filter(|_| self.framing.is_following).and_then(retick::Entity::owner);
        self.start.unwrap_or(Start {
            tick: Some(self.playhead.tick()),
            peer: if self.is_watching {
                followed.map(Peer::Client)
            } else {
                Some(self.shown_focus())
            },
            panes: [0, 1, 2].map(|position| self.panes.get(position).copied()),
            inspector: Some(self.inspector),
            alignment: self.alignment,
            view: None,
            span: None,
            is_watching: self.is_watching,
        })
    }

    fn shown_focus(&self) -> Peer {
        if self.panes.contains(&self.focus) { self.focus } else { self.panes[0] }
    }

    /// The command that reopens this moment.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn command(&self) -> String {
        use std::collections::BTreeSet;
        use std::path::{Path, PathBuf};

        use retick::replay::{Replay, Timeline};

        let files = self.reader.replay.timelines().iter().map(Timeline::path);
        let files: BTreeSet<PathBuf> =
            files.map(|f| std::path::absolute(f).unwrap_or(f.into())).collect();
        let is_all = |folder: &&Path| {
            Replay::find([folder])
                .is_ok_and(|found| found.into_iter().collect::<BTreeSet<_>>() == files)
        };
        let folder =
            files.first().filter(|_| files.len() > 1).and_then(|f| f.parent()).filter(is_all);
        let paths =
            folder.map_or_else(|| files.iter().cloned().collect(), |folder| vec![folder.into()]);
        let peer = self.shown_focus();
        let flags = [
            (self.alignment == Alignment::Moment, " --align moment"),
            (self.inspector == Inspector::State, " --inspect state"),
            (self.inspector == Inspector::Shot, " --inspect shot"),
            (self.inspector == Inspector::Input, " --inspect input"),
            (self.is_watching, " --watch"),
        ];
        let flags = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag);
        retick::internal::analysis::command("view", &paths, Some((peer, self.playhead.tick())), &[])
            + &flags.collect::<String>()
    }
}
