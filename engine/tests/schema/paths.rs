//! Parsing and printing field paths.

use retick::schema::Path;

use crate::path;

#[test]
fn a_path_prints_as_it_was_written() {
    for text in ["", "a", "players[3].pos.x", "[0][]", "map.-1.größe", r#"scores["red team"].x"#]
    {
        assert_eq!(path(text).to_string(), text);
    }
    assert_eq!(path(r#"["players"][3]"#), Path::default().field("players").item(3));
    assert_ne!(path("a.3"), path("a[3]"));
}

#[test]
fn any_name_prints_safely_and_parses_back() {
    for name in ["", "a.b", "]", "\"\\", "\u{1b}[2J", "\u{7f}\u{9b}", "\u{202e}x", "line\nbreak"] {
        let original = path("map").field(name).field("x");
        let text = original.to_string();
        assert!(text.chars().all(|c| c.is_ascii_graphic()), "{text:?}");
        assert_eq!(path(&text), original);
    }
}

#[test]
fn a_malformed_path_says_where_it_goes_wrong() {
    for (text, rest) in [
        (".a", ".a"),
        ("a.", "."),
        ("a b", " b"),
        ("a[1", "[1"),
        ("a[-1]", "[-1]"),
        ("a[0]b", "b"),
        ("a[\"b]", "[\"b]"),
        ("a[99999999999999999999]", "[99999999999999999999]"),
    ] {
        let error = text.parse::<Path>().unwrap_err().to_string();
        assert!(error.ends_with(&format!("at {rest:?}")), "{error}");
    }
}

#[test]
fn a_prefix_is_made_of_whole_segments() {
    assert!(path("players[1].pos").starts_with(&path("players[1]")));
    assert!(!path("players[10]").starts_with(&path("players[1]")));
    assert!(!path("players").starts_with(&path("play")));
}
