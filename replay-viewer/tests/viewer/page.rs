//! `retick pack` into a page. `.ci/web` opens a real one in a browser.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use retick::replay::Replay;

use crate::driver::Shell;
use crate::tag::FAULTY;

#[test]
fn a_page_holds_the_match_and_none_of_its_text_or_else_says_how_to_build_the_viewer() {
    let shell = Shell::with(FAULTY);
    let pack = || {
        shell.command("pack m -o Match.HTML").env("RETICK_WEB", shell.path("m")).output().unwrap()
    };
    let refused = pack();
    assert_eq!((refused.status.code(), shell.names()), (Some(2), vec!["m".to_owned()]));
    assert!(String::from_utf8(refused.stderr).unwrap().contains("bash replay-viewer/web/build"));

    std::fs::write(shell.path("m/single.html"), "<p><!--match--></p>").unwrap();
    assert!(pack().status.success());
    let page = std::fs::read_to_string(shell.path("Match.HTML")).unwrap();
    let bytes = BASE64_STANDARD.decode(&page["<p>".len()..page.len() - "</p>".len()]).unwrap();
    assert_eq!(Replay::from_bytes([("page", bytes)]).unwrap().timelines().len(), 3);
    assert!(String::from_utf8(pack().stderr).unwrap().contains("exists already"));
}
