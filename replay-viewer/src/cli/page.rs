//! Writes one page that holds the web viewer and a match.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use retick::analysis::Pack;
use retick::internal::analysis::Packed;
use retick::replay::Replay;

use crate::model::session::Start;
use crate::{save, words};

/// The page without a match, which `web/build` writes.
const TEMPLATE: &str = "single.html";
/// That page, if `build.rs` was given it, and otherwise nothing.
static EMBEDDED: &str = include_str!(concat!(env!("OUT_DIR"), "/embedded.html"));
/// Where the match goes in it. Nothing else of a replay is put into the page, so none can be markup.
const PLACE: &str = "<!--match-->";
/// A browser holds the page's text several times over.
const MAX_BYTES: usize = 256 << 20;

pub(super) fn is_page(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["html", "htm"].iter().any(|page| end.eq_ignore_ascii_case(page)))
}

/// The one in `RETICK_WEB`, or else the one inside this program, or else the one in `web` in the
/// target folder that this program was built in.
fn template() -> anyhow::Result<Cow<'static, str>> {
    let chosen = std::env::var_os("RETICK_WEB").filter(|folder| !folder.is_empty());
    if chosen.is_none() && EMBEDDED.contains(PLACE) {
        return Ok(EMBEDDED.into());
    }
    let built = || Some(std::env::current_exe().ok()?.parent()?.with_file_name("web"));
    let file = chosen.map(PathBuf::from).or_else(built).unwrap_or_default().join(TEMPLATE);
    let refusal = |why: &dyn Display| {
        anyhow!(
            "a page needs the web viewer, which cannot be read from {}: {why}. Run \
             `bash replay-viewer/web/build` in Retick's repository, and set RETICK_WEB to the \
             folder that it names",
            words::path(&file)
        )
    };
    let text = std::fs::read_to_string(&file).map_err(|error| refusal(&error))?;
    ensure!(text.contains(PLACE), refusal(&"it is another file"));
    Ok(text.into())
}

/// The end of the head, with the address that the page opens at if it has none of its own.
fn head_end(start: &Start) -> String {
    let escaped = |byte: u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let keys = start.to_keys().into_iter();
    let keys =
        keys.map(|(key, text)| format!("{key}={}", String::from_iter(text.bytes().map(escaped))));
    format!("<meta id=\"view\" content=\"{}\">\n</head>", Vec::from_iter(keys).join("&amp;"))
}

pub(super) fn write(
    replay: &Replay,
    pack: &Pack,
    start: &Start,
    path: &Path,
    replace: bool,
) -> anyhow::Result<Packed> {
    let template = template()?;
    let (before, after) = template.split_once(PLACE).expect("a template has the place");
    let mut packed = Vec::new();
    let contents = pack.write(replay, &mut packed)?;
    if packed.len() > MAX_BYTES {
        let size = words::bytes(packed.len() as u64);
        bail!(
            "the match has {size}, and a page holds {} MiB; try --share or --ticks",
            MAX_BYTES >> 20
        );
    }
    let text = BASE64_STANDARD.encode(&packed);
    let before = before.replacen("</head>", &head_end(start), 1);
    save::atomically(path, replace, |out| write!(out, "{before}{text}{after}"))?;
    Ok(contents)
}
