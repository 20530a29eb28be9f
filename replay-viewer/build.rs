//! Puts the web viewer inside the program, if `RETICK_EMBED` names the `single.html` that `web/build`
//! has written. `.ci/release` sets it. Any other build needs nothing but Rust, and embeds nothing.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=RETICK_EMBED");
    let page = env::var("RETICK_EMBED").map_or(Vec::new(), |file| {
        println!("cargo::rerun-if-changed={file}");
        fs::read(&file).unwrap_or_else(|error| panic!("cannot read RETICK_EMBED, {file}: {error}"))
    });
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("embedded.html"), page).expect("OUT_DIR can be written to");
}
