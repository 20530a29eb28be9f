//! Runs a process to its end, with limits on its time, and hands on what it prints.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Enough for a debugger to take down two runs of a million writes, on a slow and busy machine.
const MAX_TIME: Duration = Duration::from_secs(4 * 3600);
const POLL: Duration = Duration::from_millis(250);
const MAX_WAITING_LINES: usize = 4096;

/// Gives `read` each line that `command` prints. It may be silent for as long as `patience`.
pub(super) fn follow(
    mut command: Command,
    patience: Duration,
    read: &mut dyn FnMut(&str),
) -> io::Result<()> {
    let (output, input) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn()?;
    drop(command);
    let (sender, lines) = mpsc::sync_channel(MAX_WAITING_LINES);
    // It is not waited for, since a process that the game has started may keep the pipe open.
    std::thread::spawn(move || {
        BufReader::new(output).split(b'\n').map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let (began, mut silence) = (Instant::now(), Duration::ZERO);
    loop {
        match lines.recv_timeout(POLL) {
            Ok(line) => {
                silence = Duration::ZERO;
                read(&String::from_utf8_lossy(&line));
            }
            Err(_) if child.try_wait()?.is_some() && !silence.is_zero() => break,
            Err(mpsc::RecvTimeoutError::Timeout) => silence += POLL,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                std::thread::sleep(Duration::from_millis(1));
                silence += Duration::from_millis(1);
            }
        }
        if silence > patience || began.elapsed() > MAX_TIME {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::other("the step did not end in time"));
        }
    }
    Ok(())
}
