//! The `key` and `token` commands.
//!
//! Secrets travel in files, since other users of a machine can read its command lines.

use std::fmt::Display;
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::Context;

use crate::cli::{CommandResult, Status, output};
use crate::internal::replay::shown;
use crate::net::MatchError;
use crate::sim::Networked;
use crate::udp::Key;

const MAX_FILE_BYTES: u64 = 16 << 10;

#[derive(clap::Args)]
pub(in crate::cli) struct MakeKey {
    /// The file to make, for you alone to read. One that exists is never replaced
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

impl MakeKey {
    pub(in crate::cli) fn run(self) -> CommandResult {
        write_secret(&self.file, Key::generate())?;
        Ok(Status::Success)
    }
}

#[derive(clap::Args)]
pub(in crate::cli) struct IssueToken {
    /// The server's key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// How long it may be used to join, up to a year
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=366 * 24 * 60))]
    minutes: u64,
    /// The file to make. By default the token is printed
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl IssueToken {
    pub(in crate::cli) fn run<G: Networked>(self) -> CommandResult {
        let token = read::<Key>(&self.key)?.issue::<G>(Duration::from_secs(60 * self.minutes));
        match &self.out {
            Some(path) => write_secret(path, token)?,
            None => output::print(token)?,
        }
        Ok(Status::Success)
    }
}

/// The key or the token in a file.
pub(super) fn read<T: FromStr<Err = MatchError>>(path: &Path) -> anyhow::Result<T> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", shown(path)))?;
    String::from_utf8_lossy(&bytes).parse().with_context(|| shown(path))
}

fn write_secret(path: &Path, secret: impl Display) -> anyhow::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let write = |mut file: File| file.write_all(format!("{secret}\n").as_bytes());
    options.open(path).and_then(write).with_context(|| format!("cannot make {}", shown(path)))
}
