//! One child process: asking it without blocking for ever, and making sure that it ends.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::invalid;
use crate::monitor::Monitor;
use crate::{Error, Result};

/// Over two million numbers. A child that writes without end must not fill the memory.
const LONGEST_LINE: u64 = 64 << 20;
/// How often a wait looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(20);
/// How long a child has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Child {
    process: process::Child,
    guard: Option<process::Child>,
    /// To and from the thread that holds the pipes, since either pipe can block.
    questions: Option<Sender<String>>,
    answers: Receiver<Vec<u8>>,
    pub requests: u64,
}

/// Puts `command` in a new process group, led by a guard that kills the group when its input
/// closes. That happens however priori ends, and takes the child's own children too.
#[cfg(unix)]
fn guard(command: &mut Command) -> Option<process::Child> {
    use std::os::unix::process::CommandExt;
    let mut guard = Command::new("/bin/sh");
    guard.args(["-c", "read line; kill -s KILL 0"]).env_clear().process_group(0);
    let guard =
        guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    command.process_group(guard.id() as i32);
    Some(guard)
}

#[cfg(not(unix))]
fn guard(_: &mut Command) -> Option<process::Child> {
    None
}

/// Closes the guard's input, and waits until it has done its work.
fn dismiss(guard: Option<process::Child>) {
    guard.into_iter().for_each(|mut guard| _ = guard.wait());
}

impl Child {
    pub fn start(words: &[String]) -> Result<Self> {
        let [program, arguments @ ..] = words else { invalid!("the command is an empty list") };
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let guard = guard(&mut command);
        let mut process = match command.spawn() {
            Ok(process) => process,
            Err(error) => {
                dismiss(guard);
                invalid!(
                    "cannot start `{program}`: {error}\n\
                     There is no shell: each argument is an item of the list."
                );
            }
        };
        let pipes = process.stdin.take().zip(process.stdout.take());
        let ((questions, asked), (answer, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        let child = Self { process, guard, questions: Some(questions), answers, requests: 0 };
        let converse = move || {
            let (mut input, mut output) =
                pipes.map(|(input, output)| (input, BufReader::new(output)))?;
            for question in asked {
                // If it has left, what it wrote before is still worth reading.
                _ = input.write_all(question.as_bytes());
                let mut line = Vec::new();
                (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).ok()?;
                answer.send(line).ok()?;
            }
            drop(input);
            // Parting words must not meet a closed pipe.
            std::io::copy(&mut output, &mut std::io::sink()).ok()
        };
        match thread::Builder::new().spawn(converse) {
            Ok(_) => Ok(child),
            Err(error) => invalid!("cannot start a thread for `{program}`: {error}"),
        }
    }

    /// Sends one line and gives the next. An error's text follows the name of the program.
    pub fn ask(
        &mut self,
        line: String,
        timeout: Option<Duration>,
        monitor: &Monitor,
    ) -> Result<String> {
        let began = Instant::now();
        self.questions.iter().for_each(|questions| _ = questions.send(line.clone()));
        let mut has_left = false;
        loop {
            match self.answers.recv_timeout(POLL) {
                Ok(line) if line.ends_with(b"\n") => {
                    return Ok(String::from_utf8_lossy(&line).into());
                }
                Ok(line) if line.len() as u64 == LONGEST_LINE => {
                    invalid!("answered with a line of over {} MiB", LONGEST_LINE >> 20)
                }
                // A child of its own may be holding the pipe open.
                Err(RecvTimeoutError::Timeout) if !has_left => {
                    has_left = self.status(Duration::ZERO).is_some()
                }
                _ => match self.status(GRACE) {
                    Some(status) => invalid!("ended without answering ({status})"),
                    None => invalid!("closed its output without answering"),
                },
            }
            if monitor.is_cancelled() {
                return Err(Error::Interrupted);
            } else if let Some(timeout) = timeout.filter(|&timeout| began.elapsed() > timeout) {
                invalid!(
                    "gave no answer in {} s\n\
                     It must flush its output after each line. If it is only slow, raise \
                     `timeout`.",
                    timeout.as_secs_f64()
                );
            }
        }
    }

    /// How it ended, if it does so within `patience`.
    fn status(&mut self, patience: Duration) -> Option<ExitStatus> {
        let began = Instant::now();
        loop {
            match self.process.try_wait() {
                Ok(None) if began.elapsed() < patience => thread::sleep(Duration::from_millis(1)),
                status => return status.ok().flatten(),
            }
        }
    }

    /// Ends it with no time of grace.
    pub fn kill(mut self) {
        _ = self.process.kill();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.questions = None;
        if self.status(GRACE).is_none() {
            _ = self.process.kill();
        }
        dismiss(self.guard.take());
        _ = self.process.wait();
    }
}
