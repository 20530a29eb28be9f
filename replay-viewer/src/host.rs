//! What the page does for the viewer, in `web/page.js`.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = retickHost)]
extern "C" {
    pub(crate) fn pick();
    #[wasm_bindgen(js_name = copyLink)]
    pub(crate) fn copy_link();
    pub(crate) fn save(name: &str, bytes: &[u8]);
    pub(crate) fn moved(address: &str);
    #[wasm_bindgen(js_name = keepWorking)]
    pub(crate) fn keep_working();
    pub(crate) fn tell(title: &str, status: &str);
}
