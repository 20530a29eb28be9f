//! A view as keys with values. Each is a flag, `--key value`, and a part of an address, `key=value`.

use super::start::{MAX_ITEMS, Start};
use super::text::Text;

/// How long a value may be.
const MAX_BYTES: usize = 64 << 10;

pub(crate) struct Key {
    pub(crate) name: &'static str,
    /// What its value is, and how that is written.
    noun: &'static str,
    pub(crate) form: &'static str,
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page has no flags"))]
    pub(crate) help: &'static str,
    read: fn(&mut Start, &str) -> Option<()>,
    write: fn(&Start) -> Option<String>,
}

macro_rules! keys {
    ($($name:literal, $field:ident, $noun:literal, $form:literal, $help:literal;)+) => {
        &[$(Key {
            name: $name,
            noun: $noun,
            form: $form,
            help: $help,
            read: |start, text| Slot::read(&mut start.$field, text),
            write: |start| Slot::write(&start.$field),
        }),+]
    };
}

/// In the order in which they are written.
pub(crate) const KEYS: &[Key] = keys! {
    "tick", tick, "tick", "N",
        "The tick to open at. By default that of the first desync, or else of the largest correction";
    "peer", peer, "machine", "NAME", "The machine to look at, or in watch mode the player to follow";
    "machines", machines, "list of machines", "NAME,…", "Up to three whose worlds are shown";
    "mode", mode, "mode", "debug|watch", "By default watch for a shared copy without a diagnosed desync";
    "inspect", inspector, "inspector", "problems|desync|state|shot|input",
        "The inspector to open. By default the one that suits the problem there";
    "align", alignment, "alignment", "tick|moment", "How to line the machines up";
    "lane", lane, "machine", "NAME", "Open the lane of this machine, and not its world";
    "as-of", as_of, "version", "VERSION|last",
        "Show the open machine as it was after this version, by its number in `export --all-versions`";
    "problem", problem, "problem", "NAME@TICK[/N]|none",
        "The selected problem. By default the gravest at the tick";
    "shot", shot, "shot", "PLAYER:INPUT@TICK", "The shot to inspect. By default the nearest";
    "pane", pane, "pane", "worlds|fields|grid[WIDTH]:FIELD", "What the main pane shows";
    "pin", pins, "list of fields", "FIELD[@NAME:TICK],…", "Up to four fields to plot";
    "field", field, "field", "FIELD[@NAME:TICK]", "The field whose changes J goes to";
    "ignore", ignored, "list of fields", "FIELD,…",
        "Do not compare these fields, such as `sparks` or `players[].trail`";
    "search", search, "search", "TEXT", "Search the fields for this";
    "open", open, "list of fields", "FIELD[@ROWS],…", "The branches of the state that are unfolded";
    "show", switches, "list of switches", "SWITCH,…",
        "Any of overlay, no-ghosts, no-trails, raw and differing";
    "problems-of", problems_of, "machine", "NAME", "List only this machine's problems";
    "cause", cause, "cause", "CAUSE", "List only the problems of one cause, such as late-input";
    "select", selected, "entity", "ENTITY", "What is selected, such as player2 or shot2:140";
    "track", tracked, "entity", "ENTITY", "What is selected and followed by the camera";
    "camera", view, "camera", "top|side|orbit[,TURN,TILT]", "From where a 3D world is seen";
    "frame", camera, "frame", "X,Y,Z,ACROSS,DOWN",
        "The middle of the camera's picture, and how far that reaches each way";
    "span", span, "number", "TICKS", "How many ticks the timeline spans";
    "from", from, "number", "TICK", "The timeline's left edge. By default the playhead is centred";
    "loop", looped, "loop", "FIRST-LAST", "The ticks of the loop, which are those of a saved clip";
    "speed", speed, "number", "FACTOR", "How fast it plays, from 0.1 to 16";
    "match", of, "match", "ID", "The match that the view is of. Any other opens at its own moment";
};

/// A field of [`Start`].
trait Slot {
    fn read(&mut self, text: &str) -> Option<()>;
    /// Nothing, if it is left out.
    fn write(&self) -> Option<String>;
}

impl<T: Text> Slot for Option<T> {
    fn read(&mut self, text: &str) -> Option<()> {
        *self = Some(T::from_text(text)?);
        Some(())
    }

    fn write(&self) -> Option<String> {
        self.as_ref().map(T::to_text)
    }
}

/// Its items stand between commas, and a key that is given again adds to them.
impl<T: Text> Slot for Vec<T> {
    fn read(&mut self, text: &str) -> Option<()> {
        // A name in a path is a JSON string, and may hold a comma.
        let (mut is_quoted, mut is_escaped) = (false, false);
        let is_between = move |c: char| {
            is_quoted ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            c == ',' && !is_quoted
        };
        for item in text.split(is_between) {
            self.push(T::from_text(item.trim())?);
        }
        (self.len() <= MAX_ITEMS).then_some(())
    }

    fn write(&self) -> Option<String> {
        let items: Vec<_> = self.iter().map(T::to_text).collect();
        (!items.is_empty()).then(|| items.join(","))
    }
}

impl Key {
    /// Sets its part of `start`, or says what is wrong with `text`.
    pub(crate) fn set(&self, start: &mut Start, text: &str) -> Result<(), String> {
        let Self { name, noun, form, read, .. } = self;
        if text.len() > MAX_BYTES {
            return Err(format!("`{name}` is over {} KiB", MAX_BYTES >> 10));
        }
        let quoted = format!("{text:?}");
        read(start, text).ok_or_else(|| format!("{quoted:.40} is no {noun}; `{name}` takes {form}"))
    }
}

impl Start {
    /// The keys that it does not leave out, with their values.
    pub(crate) fn to_keys(&self) -> Vec<(&'static str, String)> {
        KEYS.iter().filter_map(|key| Some((key.name, (key.write)(self)?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> &'static Key {
        KEYS.iter().find(|key| key.name == name).unwrap()
    }

    #[test]
    fn every_form_of_a_value_is_written_as_it_is_read() {
        for (name, text) in [
            ("machines", "server,client2.1,peer0"),
            ("as-of", "last"),
            ("problem", "client1@300/2"),
            ("shot", "3.1:250/7@256"),
            ("pane", r#"grid40:maps["a:b"]"#),
            ("pane", "grid:tiles"),
            ("pin", r#"a["x,\"y@"]@peer1:5,b["@"],@server:0"#),
            ("open", "units,units[3].bag@400,@1600"),
            ("cause", "late-input"),
            ("select", "shot1:20"),
            ("track", "item7:-3"),
            ("camera", "orbit,-1.5,0.25"),
            ("frame", "-19.546,0,2.5,3.2,1.8"),
            ("loop", "20-40"),
        ] {
            let mut start = Start::default();
            key(name).set(&mut start, text).unwrap();
            assert_eq!(start.to_keys(), [(name, text.to_owned())]);
        }
    }

    #[test]
    fn a_value_that_could_not_be_drawn_or_is_too_long_is_refused() {
        let (many, long) = (["a"; MAX_ITEMS + 1].join(","), "a".repeat(MAX_BYTES + 1));
        for (name, text) in [
            ("span", "NaN"),
            ("frame", "0,0,0,0,1"),
            ("camera", "orbit,inf,1"),
            ("pane", "grid0:tiles"),
            ("problem", "peer0@3/0"),
            ("open", "units@0"),
            ("pin", many.as_str()),
            ("search", long.as_str()),
        ] {
            let error = key(name).set(&mut Start::default(), text).unwrap_err();
            assert!(error.contains(name), "{error}");
        }
    }
}
