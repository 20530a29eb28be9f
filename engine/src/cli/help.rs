//! Reads a program's arguments, and wraps its help to the terminal.
//!
//! Clap's feature `wrap_help` would do that, but to the help of the game's other programs too.

use std::io::Write;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};

/// Longer lines are hard to read.
const MAX_COLUMNS: usize = 100;

/// As [`Command::get_matches`]: it exits after an error or the help.
pub fn arguments(command: Command) -> ArgMatches {
    let terminal = terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
    let columns = terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok());
    let columns = columns.map_or(MAX_COLUMNS, |columns| columns.min(MAX_COLUMNS));
    command.term_width(columns).try_get_matches().unwrap_or_else(|error| {
        let help = || wrap(&error.render().ansi().to_string(), columns);
        // A reader that has gone, as after `| head`, is no error.
        _ = match error.kind() {
            ErrorKind::DisplayHelp => write!(anstream::stdout(), "{}", help()),
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                write!(anstream::stderr(), "{}", help())
            }
            _ => error.exit(),
        };
        std::process::exit(error.exit_code())
    })
}

fn width(styled: &str) -> usize {
    anstream::adapter::strip_str(styled).map(|text| text.chars().count()).sum()
}

/// A line goes on below its last column, which starts after the last run of spaces.
fn wrap(help: &str, columns: usize) -> String {
    let mut wrapped = String::new();
    for line in help.lines() {
        let (head, text) = line.split_at(line.rfind("  ").map_or(0, |gap| gap + 2));
        let (indent, mut column) = (width(head), width(head));
        wrapped += head;
        for (position, word) in text.split(' ').enumerate() {
            if position > 0 && column + 1 + width(word) > columns {
                wrapped += &format!("\n{:indent$}", "");
                column = indent;
            } else if position > 0 {
                wrapped.push(' ');
                column += 1;
            }
            wrapped += word;
            column += width(word);
        }
        wrapped.push('\n');
    }
    wrapped
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn a_long_line_goes_on_below_its_last_column() {
        let help = "Plays a match of many bots\n\n  \x1b[1m--rtt\x1b[0m  The round trip in ms\n";
        let wrapped = "Plays a match of many\nbots\n\n  \x1b[1m--rtt\x1b[0m  The round trip\n         in ms\n";
        assert_eq!(wrap(help, 23), wrapped);
        assert_eq!(wrap(wrapped, 23), wrapped);
    }
}
