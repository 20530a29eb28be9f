//! Reads a scenario from TOML: the options at the top, then a `[[client]]` for each that differs.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytes;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::plan::{self, ClientPlan, Exit, Line, Parsed, Span};
use super::{MAX_PLAYERS, MatchError, Scenario, bad_option, canonical};
use crate::replay::shown;
use crate::schema::printable;

const MAX_FILE_BYTES: usize = 1 << 18;
const MAX_CLIENTS: usize = 256;

const LINE_KEYS: &str = "delay, jitter, loss, duplicate, outage, heal";
const CLIENT_KEYS: &str = "player, rtt, jitter, loss, duplicate, outage, heal, drift, join, leave, vanish, stall, up, down";

impl Scenario {
    /// Reads a TOML file of at most 256 KiB, in UTF-8, or UTF-16 with a byte order mark.
    ///
    /// # Errors
    /// If it cannot be read, or has an unknown key or a bad value. The error names the line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, MatchError> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        let read = File::open(path)
            .and_then(|f| f.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        let text = read.map_err(|error| error.to_string()).and_then(|_| decode(&bytes));
        let file = shown(path);
        let text = text.map_err(|problem| MatchError::Setting(format!("{file}: {problem}")))?;
        text.parse().map_err(|at_line| MatchError::Setting(format!("{file}, {at_line}")))
    }
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    check_size(bytes.len())?;
    let mut utf8 = Vec::new();
    DecodeReaderBytes::new(bytes).read_to_end(&mut utf8).map_err(|error| error.to_string())?;
    if utf8.trim_ascii().is_empty() {
        return Err("the file is empty".into());
    }
    // Other encodings differ from UTF-8 only in what a comment may say.
    let text = String::from_utf8_lossy(&utf8).into_owned();
    check_size(text.len()).map(|()| text)
}

fn check_size(bytes: usize) -> Result<(), String> {
    match bytes {
        0..=MAX_FILE_BYTES => Ok(()),
        _ => Err("a scenario may have 256 KiB".into()),
    }
}

impl FromStr for Scenario {
    type Err = MatchError;

    fn from_str(text: &str) -> Result<Self, MatchError> {
        check_size(text.len()).map_err(MatchError::Setting)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Text that is pasted from a page often has no-break spaces.
        let text = text.replace('\u{a0}', " ");
        let source = TomlText(&text);
        let table = DeTable::parse(&text).map_err(|error| {
            let problem = format!("this is not TOML: {:.200}", printable(error.message()));
            source.at(error.span().map_or(0, |span| span.start), problem)
        })?;

        let (mut scenario, mut clients) = (Self::default(), Vec::new());
        for entry in source.entries(table.get_ref())? {
            match (entry.key.as_str(), entry.value.get_ref()) {
                ("client", DeValue::Array(tables)) if tables.len() <= MAX_CLIENTS => {
                    let plans = tables.iter().map(|table| source.client(table));
                    clients = plans.collect::<Result<_, _>>()?;
                }
                ("client", _) => {
                    return Err(source.refuse(&entry, "is written [[client]], up to 256 times"));
                }
                (key, DeValue::Array(items))
                    if items.iter().any(|item| matches!(item.get_ref(), DeValue::Table(_))) =>
                {
                    let problem = "is not a table of a scenario; the only one is [[client]]";
                    let problem = format!("[[{:.40}]] {problem}", printable(key));
                    return Err(source.at(entry.offset, problem));
                }
                (key, value) => {
                    let text = scalar(value).map_err(|problem| source.refuse(&entry, problem))?;
                    scenario.set(key, text).map_err(|error| source.at(entry.offset, error))?;
                }
            }
        }
        scenario.clients = clients;
        Ok(scenario)
    }
}

struct TomlEntry<'a> {
    key: String,
    offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

struct TomlText<'a>(&'a str);

impl TomlText<'_> {
    fn at(&self, offset: usize, problem: impl std::fmt::Display) -> MatchError {
        let before = self.0.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        MatchError::Setting(format!("line {}: {problem}", before + 1))
    }

    fn refuse(&self, entry: &TomlEntry<'_>, problem: impl std::fmt::Display) -> MatchError {
        self.at(entry.offset, bad_option(&entry.key, problem))
    }

    /// In the order of the file, so that its first mistake is the one named.
    fn entries<'a>(&self, table: &'a DeTable<'a>) -> Result<Vec<TomlEntry<'a>>, MatchError> {
        let entry = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| TomlEntry {
            key: canonical(key.get_ref()),
            offset: key.span().start,
            value,
        };
        let mut entries: Vec<_> = table.iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.offset);
        let mut seen = BTreeSet::new();
        match entries.iter().find(|entry| !seen.insert(entry.key.clone())) {
            Some(again) => Err(self.refuse(again, "is given twice")),
            None => Ok(entries),
        }
    }

    fn client(&self, table: &Spanned<DeValue<'_>>) -> Result<ClientPlan, MatchError> {
        let lacks_player = || self.at(table.span().start, "a [[client]] needs a `player`");
        let entries = self.entries(table.get_ref().as_table().ok_or_else(lacks_player)?)?;
        let (mut client, mut both) = (ClientPlan::default(), Line::default());
        for entry in &entries {
            match entry.key.as_str() {
                "up" => client.up = self.line(entry)?,
                "down" => client.down = self.line(entry)?,
                key => scalar(entry.value.get_ref())
                    .and_then(|text| assign(&mut client, &mut both, key, &text))
                    .map_err(|problem| self.refuse(entry, problem))?,
            }
        }
        if entries.iter().all(|entry| entry.key != "player") {
            return Err(lacks_player());
        }
        if client.exit.is_some_and(|(exit, _)| exit <= client.join) {
            return Err(self.at(table.span().start, "this client goes before it joins"));
        }
        Ok(ClientPlan { up: client.up.or(&both), down: client.down.or(&both), ..client })
    }

    fn line(&self, table: &TomlEntry<'_>) -> Result<Line, MatchError> {
        let not_a_table = || self.refuse(table, format!("must be a table of {LINE_KEYS}"));
        let mut line = Line::default();
        for entry in self.entries(table.value.get_ref().as_table().ok_or_else(not_a_table)?)? {
            let unknown = || Err(format!("is not a key of a direction; those are {LINE_KEYS}"));
            let set = |text: String| {
                let known = line.set(&entry.key, Some(&text)).filter(|_| entry.key != "rtt");
                known.unwrap_or_else(unknown)
            };
            scalar(entry.value.get_ref()).and_then(set).map_err(|e| self.refuse(&entry, e))?;
        }
        Ok(line)
    }
}

fn assign(client: &mut ClientPlan, both: &mut Line, key: &str, text: &str) -> Parsed<()> {
    let unknown = || Err(format!("is not a key of a client; those are {CLIENT_KEYS}"));
    match key {
        "player" => client.slot = plan::whole(text, 0..=MAX_PLAYERS - 1)?,
        "drift" => client.drift_percent = Some(plan::drift(text)?),
        "join" => client.join = plan::moment(text)?,
        "stall" => client.stalls = Span::list(text)?,
        "leave" | "vanish" if client.exit.is_some() => {
            return Err("is one too many: a client either leaves or vanishes".into());
        }
        "leave" => client.exit = Some((plan::moment(text)?, Exit::Leave)),
        "vanish" => client.exit = Some((plan::moment(text)?, Exit::Vanish)),
        _ => both.set(key, Some(text)).filter(|_| key != "delay").unwrap_or_else(unknown)?,
    }
    Ok(())
}

/// A value as a flag would give it. A list is its items with commas between.
fn scalar(value: &DeValue<'_>) -> Parsed<String> {
    let text = |item: &Spanned<DeValue<'_>>| item.get_ref().as_str().map(str::to_owned);
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(n) => {
            i128::from_str_radix(n.as_str(), n.radix()).ok().map(|n| n.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Array(items) => {
            items.iter().map(text).collect::<Option<Vec<_>>>().map(|all| all.join(","))
        }
        DeValue::Datetime(_) | DeValue::Table(_) => None,
    }
    .ok_or_else(|| {
        format!("cannot be this {}; it takes a number or a text in quotes", value.type_str())
    })
}
