//! Keeps a replay in a browser's memory, and offers it with a link in the corner of the page.

use bevy::log::{error, warn};
use js_sys::wasm_bindgen::JsValue;
use js_sys::{Array, Uint8Array};
use retick_record::internal::record::Folder;
use retick_record::internal::replay::{Replay, ReplayError};
use retick_record::{Peer, RecordError, Recorder, Recording};
use serde::Serialize;
use web_sys::{Blob, Url};

use crate::settings::Settings;

/// That of the element which holds the links. A page that has one of its own decides how they look.
const ID: &str = "retick-replays";
const STYLE: &str =
    "position:fixed;right:8px;bottom:8px;z-index:9999;display:flex;gap:8px;font:14px sans-serif";
const LINK_STYLE: &str = "padding:14px;border-radius:6px;background:#fff;color:#000";

pub(crate) struct Store {
    peer: Peer,
    bytes: Vec<u8>,
}

impl Store {
    pub(crate) fn new(_: &Settings, _: String, peer: Peer, _: [Folder; 2]) -> Self {
        Self { peer, bytes: Vec::new() }
    }

    pub(crate) fn start(
        &self,
        recording: Recording,
        state: &impl Serialize,
    ) -> Result<Recorder, RecordError> {
        recording.in_memory(state)
    }

    /// Shows a link to the replay so far, and one to each other machine's evidence.
    pub(crate) fn offer(&mut self, recorder: &mut Recorder) {
        self.bytes.extend(recorder.take_bytes());
        self.show(recorder.received_evidence());
    }

    pub(crate) fn flush(&mut self, recorder: &mut Recorder) {
        _ = recorder.flush();
        self.bytes.extend(recorder.take_bytes());
    }

    pub(crate) fn read(
        &mut self,
        recorder: &mut Recorder,
        job: impl FnOnce(Result<Replay, ReplayError>, &str),
    ) {
        self.flush(recorder);
        let name = self.peer.file_name();
        job(Replay::from_bytes([(&name, self.bytes.clone())]), &name);
        self.offer(recorder);
    }

    pub(crate) fn finish(&mut self, recorder: Recorder) {
        let others: Vec<_> =
            recorder.received_evidence().map(|(peer, it)| (peer, it.to_vec())).collect();
        match recorder.into_bytes() {
            Ok(rest) => self.bytes.extend(rest),
            Err(error) => error!("the replay is incomplete: {error}"),
        }
        self.show(others.iter().map(|(peer, bytes)| (*peer, &bytes[..])));
    }

    fn show<'a>(&'a self, others: impl Iterator<Item = (Peer, &'a [u8])>) {
        // A flight recorder has nothing to offer until something has gone wrong.
        if !self.bytes.is_empty()
            && let Err(error) = show_links([(self.peer, &self.bytes[..])].into_iter().chain(others))
        {
            warn!("the replay cannot be offered on this page: {error:?}");
        }
    }
}

/// Each takes the place of the last link to its machine's file, whose memory is let go.
fn show_links<'a>(files: impl Iterator<Item = (Peer, &'a [u8])>) -> Result<(), JsValue> {
    let document =
        web_sys::window().and_then(|window| window.document()).ok_or("it has no document")?;
    let found = document.get_element_by_id(ID);
    let links = found.clone().map_or_else(|| document.create_element("div"), Ok)?;
    if found.is_none() {
        links.set_id(ID);
        links.set_attribute("style", STYLE)?;
        document.body().ok_or("it has no body")?.append_child(&links)?;
    }
    for (peer, bytes) in files {
        let name = peer.file_name();
        if let Some(old) = links.query_selector(&format!("[download='{name}']"))? {
            old.get_attribute("href").map_or(Ok(()), |url| Url::revoke_object_url(&url))?;
            old.remove();
        }
        let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))?;
        let link = document.create_element("a")?;
        link.set_attribute("href", &Url::create_object_url_with_blob(&blob)?)?;
        link.set_attribute("download", &name)?;
        if links.has_attribute("style") {
            link.set_attribute("style", LINK_STYLE)?;
        }
        link.set_text_content(Some(&format!("Save {name}")));
        links.append_child(&link)?;
    }
    Ok(())
}
