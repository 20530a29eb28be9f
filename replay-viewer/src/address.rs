//! A view as the part of a link after the `#`. The page turns it into text and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::session::{KEYS, Start};

/// The keys of a view. Any others are the page's.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub(crate) struct Address(BTreeMap<String, String>);

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(KEYS.iter().filter_map(|key| self.0.get_key_value(key.name)))
    }
}

impl From<Start> for Address {
    fn from(start: Start) -> Self {
        Self(start.to_keys().into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

impl Address {
    /// Where it leads. Without a mode, `watches` says whether this screen is one to watch on.
    pub(crate) fn start(&self, watches: bool) -> Result<Start, String> {
        let mut start = Start { prefers_watching: watches, ..Start::default() };
        for key in KEYS {
            if let Some(text) = self.0.get(key.name) {
                key.set(&mut start, text).map_err(|why| format!("This link is damaged: {why}."))?;
            }
        }
        Ok(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(json: &str) -> Result<Start, String> {
        serde_json::from_str::<Address>(json).unwrap().start(false)
    }

    #[test]
    fn a_view_survives_its_link_and_a_damaged_link_says_where() {
        let json = r#"{"tick":"7","peer":"client2","machines":"server,client2","mode":"debug","inspect":"state","align":"moment","as-of":"12"}"#;
        assert_eq!(serde_json::to_string(&Address::from(start(json).unwrap())).unwrap(), json);
        assert_eq!(start(r#"{"url":"a.retick"}"#), Ok(Start::default()));
        assert_eq!(
            start(r#"{"tick":"-1"}"#),
            Err(r#"This link is damaged: "-1" is no tick; `tick` takes N."#.into())
        );
    }
}
