//! A program on a pseudo-terminal, and the screen that it draws.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::run::{PATIENCE, holds_within};

const ROWS: u16 = 50;
/// A return that follows other keys sooner than this may be taken as part of a paste.
const PASTE_PAUSE: Duration = Duration::from_millis(300);
/// A permission dialog ignores keys for its first moments.
const DIALOG_PAUSE: Duration = Duration::from_secs(1);

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    emulator: Arc<Mutex<vt100::Parser>>,
    written: Arc<Mutex<Vec<u8>>>,
}

fn size(columns: u16) -> PtySize {
    PtySize { rows: ROWS, cols: columns, ..PtySize::default() }
}

fn builder_for(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.cwd(command.get_current_dir().unwrap());
    builder.env_clear();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            builder.env(name, value);
        }
    }
    builder
}

impl Terminal {
    /// Starts Claude Code, with only the variables that `command` sets, and waits for its prompt.
    pub fn open(command: &Command, columns: u16) -> Self {
        let pair = portable_pty::native_pty_system().openpty(size(columns)).unwrap();
        let child = pair.slave.spawn_command(builder_for(command)).unwrap();

        let emulator = Arc::new(Mutex::new(vt100::Parser::new(ROWS, columns, 0)));
        let written = Arc::<Mutex<Vec<u8>>>::default();
        let mut output = pair.master.try_clone_reader().unwrap();
        let screen = Arc::clone(&emulator);
        let log = Arc::clone(&written);
        thread::spawn(move || {
            let mut bytes = [0; 16_384];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                log.lock().unwrap().extend(&bytes[..count]);
                screen.lock().unwrap().process(&bytes[..count]);
            }
        });
        let terminal = Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            pty: pair.master,
            emulator,
            written,
        };
        terminal.wait_for("❯");
        terminal
    }

    pub fn screen(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let rows = emulator.screen().rows(0, u16::MAX);
        rows.map(|row| format!("{}\n", row.replace('\u{a0}', " ").trim_end())).collect()
    }

    /// Returns the screen with its colours.
    pub fn cells(&self) -> vt100::Screen {
        self.emulator.lock().unwrap().screen().clone()
    }

    /// Returns all that was written, escape sequences included.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.written.lock().unwrap()).into_owned()
    }

    /// Returns the screen as one line, for text that may have been wrapped.
    pub fn words(&self) -> String {
        self.screen().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self.keyboard.flush().unwrap();
    }

    /// Types a prompt or a slash command, and sends it.
    #[track_caller]
    pub fn say(&mut self, text: &str) {
        let typed = format!("❯ {text}");
        let is_in_prompt = |screen: &str| {
            let lines: Vec<_> = screen.lines().collect();
            lines.windows(2).any(|pair| pair[0].starts_with("───") && pair[1].starts_with(&typed))
        };
        self.press(text);
        self.wait_until("the typed text shows", PATIENCE, is_in_prompt);
        thread::sleep(PASTE_PAUSE);
        self.press("\r");
        self.wait_until("the prompt is sent", PATIENCE, |screen| !is_in_prompt(screen));
    }

    /// Answers yes in a permission dialog.
    #[track_caller]
    pub fn approve(&mut self) {
        self.wait_for("Do you want to");
        thread::sleep(DIALOG_PAUSE);
        self.press("\r");
    }

    /// Waits for `text`, and returns the lowest line that has it.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_for_within(text, PATIENCE)
    }

    #[track_caller]
    pub fn wait_for_within(&self, text: &str, patience: Duration) -> String {
        let screen =
            self.wait_until(&format!("{text:?} shows"), patience, |screen| screen.contains(text));
        screen.lines().rfind(|line| line.contains(text)).unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) {
        self.wait_until(&format!("{text:?} goes"), PATIENCE, |screen| !screen.contains(text));
    }

    #[track_caller]
    fn wait_until(&self, what: &str, patience: Duration, holds: impl Fn(&str) -> bool) -> String {
        let mut screen = String::new();
        let has_held = holds_within(patience, || {
            screen = self.screen();
            holds(&screen)
        });
        assert!(has_held, "gave up waiting until {what}:\n{screen}");
        screen
    }

    /// Returns the row and column of `text`, where it shows lowest.
    fn place_of(&self, text: &str) -> (u16, u16) {
        let screen = self.screen();
        let lines: Vec<_> = screen.lines().collect();
        let row = lines.iter().rposition(|line| line.contains(text)).unwrap();
        let (before, _) = lines[row].split_once(text).unwrap();
        (row as u16, before.chars().count() as u16)
    }

    /// Returns the colour of the first character of `text`.
    pub fn colour_of(&self, text: &str) -> vt100::Color {
        let (row, column) = self.place_of(text);
        self.emulator.lock().unwrap().screen().cell(row, column).unwrap().fgcolor()
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.wait_for(text);
        let (row, column) = self.place_of(text);
        // These SGR mouse reports count from 1, and press and release the text's second character.
        let place = format!("\x1b[<0;{};{}", column + 2, row + 1);
        self.press(&format!("{place}M{place}m"));
    }

    pub fn resize(&mut self, columns: u16) {
        self.reshape(columns, ROWS);
    }

    pub fn reshape(&mut self, columns: u16, rows: u16) {
        self.emulator.lock().unwrap().screen_mut().set_size(rows, columns);
        self.pty.resize(PtySize { rows, ..size(columns) }).unwrap();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
