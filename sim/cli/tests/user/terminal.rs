//! Ctrl-C and the progress bar.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::pty::openpty;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::folder::{Folder, Outcome};
use crate::sample::SAMPLE;

/// Only turns a hang into a failure.
const MOST_PRESSES: u32 = 1500;

/// A run that would take hours, once its first event shows that it is under way.
fn endless_run(folder: &Folder, outputs: &str, stderr: Stdio) -> Child {
    let mut command =
        folder.command(&format!("run s.toml --frames 4294967295 --events - {outputs}"));
    let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

fn press_ctrl_c(child: &Child) {
    kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
}

#[test]
fn ctrl_c_ends_at_a_frames_end_with_every_output() {
    let folder = Folder::with(SAMPLE);
    let child = endless_run(&folder, "--save city --report r --trace t", Stdio::piped());
    press_ctrl_c(&child);
    let Outcome { status, stdout: log, stderr } = child.wait_with_output().unwrap().into();
    assert_eq!(status, 130, "{stderr}");
    let frame = stderr.strip_prefix("interrupted before frame ").expect(&stderr).split(';').next();
    let frame: u64 = frame.unwrap().parse().unwrap();

    let unbroken = folder.succeed(&format!("run s.toml --frames {frame} --events -"));
    assert_eq!(log, unbroken.stdout[1..]);
    assert_eq!(stderr.lines().last(), unbroken.stderr.lines().last());
    let words =
        format!("for {frame} frames with seed 42. It was interrupted before frame {frame}.");
    assert!(stderr.contains(&words) && folder.read("r").contains(&words), "{stderr}");
    assert!(!folder.traced("t", "job").is_empty());
    let [resumed, whole] = ["--load city", "s.toml"]
        .map(|source| folder.hash(&format!("run {source} --frames {}", frame + 300)));
    assert_eq!(resumed, whole);
}

#[test]
fn ctrl_c_that_also_ends_the_logs_reader_still_saves() {
    let folder = Folder::with(SAMPLE);
    let mut child = endless_run(&folder, "--save city", Stdio::null());
    child.stdout = None;
    press_ctrl_c(&child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    folder.succeed("inspect city");
}

#[test]
fn a_second_ctrl_c_ends_at_once() {
    // Standard error is full, so the run cannot get past saying that it was interrupted.
    let (mut full, _unread) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 1024]).is_ok() {}
    full.set_nonblocking(false).unwrap();

    let folder = Folder::with(SAMPLE);
    let mut child = endless_run(&folder, "--save city", OwnedFd::from(full).into());
    let mut presses = 0..MOST_PRESSES;
    while child.try_wait().unwrap().is_none() {
        if presses.next().is_none() {
            child.kill().unwrap();
        }
        press_ctrl_c(&child);
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!((child.wait().unwrap().code(), folder.names()), (Some(130), vec!["s.toml".into()]));
}

/// All that a terminal gets, which is standard output too unless there is another.
fn on_a_terminal(folder: &Folder, arguments: &str, stdout: Option<Stdio>) -> String {
    let terminal = openpty(None, None).unwrap();
    let stdout = stdout.unwrap_or_else(|| terminal.slave.try_clone().unwrap().into());
    let mut child = (folder.command(arguments).env("TERM", "xterm").env_remove("NO_COLOR"))
        .stdout(stdout)
        .stderr(terminal.slave)
        .spawn()
        .unwrap();
    // Other tests' processes may inherit the terminal and keep it open, so its end is no signal.
    let (mut screen, mut seen, mut byte) = (File::from(terminal.master), Vec::new(), [0]);
    while !seen.ends_with(b"state hash") {
        screen.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
    assert!(child.wait().unwrap().success());
    String::from_utf8(seen).unwrap()
}

#[test]
fn a_terminal_gets_a_bar_unless_the_log_may_come_there_too() {
    let folder = Folder::with(SAMPLE);
    let file = File::create(folder.0.path().join("log")).unwrap();
    for (log, stdout, has_bar) in [
        ("", None, true),
        ("--events log", None, true),
        ("--events -", Some(file.into()), true),
        ("--events -", None, false),
        ("--events -", Some(Stdio::piped()), false),
    ] {
        let screen = on_a_terminal(&folder, &format!("run s.toml {log}"), stdout);
        let (before, summary) = screen.split_once("Ran s.toml").unwrap();
        assert_eq!(before.contains("0 of 64 frames"), has_bar, "{log}: {screen:?}");
        assert_eq!(before.ends_with("\u{1b}[2K"), has_bar, "{log}: {screen:?}");
        assert!(!summary.contains('\u{1b}'), "{log}: {screen:?}");
    }
}
