//! A moment of a match as the part of a link after the `#`. The page turns it into text and back.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::model::session::{Alignment, Start};

/// Whatever has its default is left out.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Address {
    tick: Option<String>,
    peer: Option<String>,
    /// Those whose worlds are shown, between commas.
    machines: Option<String>,
    mode: Option<String>,
    inspect: Option<String>,
    align: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    Debug,
    Watch,
}

fn name(value: impl ValueEnum) -> Option<String> {
    value.to_possible_value().map(|value| value.get_name().to_owned())
}

fn wrong(key: &str, text: &str) -> String {
    format!("This link is damaged: {:.40} is no {key}.", format!("{text:?}"))
}

fn choice<T: ValueEnum>(key: &str, text: &Option<String>) -> Result<Option<T>, String> {
    text.as_ref().map(|text| T::from_str(text, true).map_err(|_| wrong(key, text))).transpose()
}

fn parsed<T: FromStr>(key: &str, text: Option<&str>) -> Result<Option<T>, String> {
    text.map(|text| text.parse().map_err(|_| wrong(key, text))).transpose()
}

impl From<Start> for Address {
    fn from(start: Start) -> Self {
        let machines: Vec<_> = start.panes.iter().flatten().map(ToString::to_string).collect();
        let debugging =
            |text: Option<String>| text.filter(|text| !start.is_watching && !text.is_empty());
        Self {
            tick: start.tick.map(|tick| tick.to_string()),
            peer: start.peer.map(|peer| peer.to_string()),
            machines: debugging(Some(machines.join(","))),
            mode: name(if start.is_watching { Mode::Watch } else { Mode::Debug }),
            inspect: debugging(start.inspector.and_then(name)),
            align: debugging(name(start.alignment).filter(|_| start.alignment != Alignment::Tick)),
        }
    }
}

impl Address {
    /// Where it leads. Without a mode, `watches` decides.
    pub(crate) fn start(&self, watches: bool) -> Result<Start, String> {
        let mut machines = self.machines.iter().flat_map(|all| all.split(','));
        let mut machine = || parsed("machine", machines.next());
        Ok(Start {
            tick: parsed("tick", self.tick.as_deref())?.map(retick::Tick),
            peer: parsed("machine", self.peer.as_deref())?,
            panes: [machine()?, machine()?, machine()?],
            inspector: choice("inspector", &self.inspect)?,
            alignment: choice("alignment", &self.align)?.unwrap_or_default(),
            view: None,
            span: None,
            is_watching: choice::<Mode>("mode", &self.mode)?
                .map_or(watches, |mode| mode == Mode::Watch),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(json: &str) -> Result<Start, String> {
        serde_json::from_str::<Address>(json).unwrap().start(false)
    }

    #[test]
    fn a_moment_survives_its_link_and_a_damaged_link_says_where() {
        let json = r#"{"tick":"7","peer":"client2","machines":"server,client2","mode":"debug","inspect":"state","align":"moment"}"#;
        assert_eq!(serde_json::to_string(&Address::from(start(json).unwrap())).unwrap(), json);
        assert_eq!(start(r#"{"url":"a.retick"}"#), Ok(Start::default()));
        assert_eq!(
            start(r#"{"tick":"-1"}"#),
            Err(r#"This link is damaged: "-1" is no tick."#.into())
        );
    }
}
