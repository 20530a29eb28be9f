//! A running `shrine`.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::{PATIENCE, wait_for};

pub(crate) const SHRINE: &str = env!("CARGO_BIN_EXE_shrine");

/// It is killed when dropped.
pub(crate) struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    /// Runs `shrine` in `library`, which is also where its replays go. Spaces part the arguments.
    pub(crate) fn start(library: &Path, arguments: &str) -> Self {
        Self::of(Command::new(SHRINE).args(arguments.split_whitespace()), library)
    }

    pub(crate) fn of(command: &mut Command, library: &Path) -> Self {
        command.current_dir(library).env("RETICK_REPLAYS", library);
        command.env("RETICK_NO_DISPLAY", "1");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        Self { child, lines }
    }

    /// A server on any port, and its address.
    pub(crate) fn serve(library: &Path, arguments: &str) -> (Self, String) {
        let server = Self::start(library, &format!("serve --bind 127.0.0.1:0 {arguments}"));
        let address = server.address();
        (server, address)
    }

    /// What its first line says that it listens on.
    pub(crate) fn address(&self) -> String {
        let line = self.lines.recv_timeout(PATIENCE).unwrap();
        line.strip_prefix("listening on ").expect(&line).to_owned()
    }

    #[track_caller]
    pub(crate) fn await_line(&self, start: &str) {
        while !self.lines.recv_timeout(PATIENCE).expect(start).starts_with(start) {}
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub(crate) fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// Its exit status, and all that it wrote to standard error.
    #[track_caller]
    pub(crate) fn end(&mut self) -> (Option<i32>, String) {
        let (status, mut errors) = (wait_for(|| self.child.try_wait().unwrap()), String::new());
        self.child.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
        (status.code(), errors)
    }

    #[track_caller]
    pub(crate) fn succeeds(&mut self) {
        assert_eq!(self.end(), (Some(0), String::new()));
    }

    #[track_caller]
    pub(crate) fn fails_with(&mut self, message: &str) {
        let (status, errors) = self.end();
        assert!(status == Some(2) && errors.contains(message), "{status:?}: {errors}");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
