//! A stand-in for GitHub on loopback: one git repository, and its release files.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::server::{Answer, Request, Server};
use crate::{Marketplace, Run, Sandbox, workspace};

#[derive(Default)]
struct Releases {
    files: HashMap<String, Vec<u8>>,
    downloads: usize,
}

pub struct Forge {
    releases: Arc<Mutex<Releases>>,
    server: Server,
}

impl Forge {
    pub fn serving(marketplace: &Marketplace) -> Self {
        let releases = Arc::<Mutex<Releases>>::default();
        let (shared, repository) = (Arc::clone(&releases), marketplace.path.clone());
        Self {
            releases,
            server: Server::start(move |request| answer(&request, &repository, &shared)),
        }
    }

    /// Commits the marketplace as it stands, and returns the URL to install from.
    pub fn publish(&self, sandbox: &Sandbox, marketplace: &Marketplace) -> String {
        for arguments in [&["init"][..], &["add", "--all"], &["commit", "--message", "Publish"]] {
            sandbox.git(&marketplace.path, arguments);
        }
        format!("{}/keel.git", self.server.url())
    }

    /// Serves a plugin's archive and pins it in the marketplace.
    pub fn release(&self, sandbox: &Sandbox, marketplace: &Marketplace, name: &str) {
        let folder = archives(sandbox, name);
        let pins =
            workspace::release_lock(&folder, name, &format!("{}/releases", self.server.url()))
                .unwrap();
        let files = pins
            .lines()
            .skip(2)
            .map(|pin| format!("{name}-{}.tar.gz", pin.split(' ').next().unwrap()));
        let files =
            files.map(|file| (format!("/releases/{file}"), fs::read(folder.join(file)).unwrap()));
        self.releases.lock().unwrap().files.extend(files);
        fs::write(marketplace.plugin(name).join("release.lock"), &pins).unwrap();
    }

    /// Changes the release files behind their pins' back.
    pub fn tamper(&self, change: impl FnOnce(&mut HashMap<String, Vec<u8>>)) {
        change(&mut self.releases.lock().unwrap().files);
    }

    pub fn downloads(&self) -> usize {
        self.releases.lock().unwrap().downloads
    }
}

/// The folder of `dist build` under `cargo xtask test --dist`, else one with an archive of the same layout.
fn archives(sandbox: &Sandbox, name: &str) -> PathBuf {
    let stem = format!("{name}-{}", workspace::host_target());
    let file = format!("{stem}.tar.gz");
    #[expect(clippy::disallowed_methods, reason = "this configures the tests, not a plugin")]
    let built = std::env::var_os("KEEL_DIST_ARCHIVES").map(PathBuf::from);
    built.unwrap_or_else(|| {
        let folder = sandbox.root.join("distrib");
        fs::create_dir_all(folder.join(&stem)).unwrap();
        fs::copy(workspace::binary(name), folder.join(&stem).join(name)).unwrap();
        sandbox.command("tar").current_dir(&folder).args(["-czf", &file, &stem]).run().ok();
        folder
    })
}

fn answer(request: &Request, repository: &Path, releases: &Mutex<Releases>) -> Answer {
    // Claude Code clones shallowly, which takes git's smart protocol.
    let upload_pack = |flags: &[&str]| {
        let mut command = Command::new("git");
        command.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(repository);
        let mut git = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        git.stdin.take().unwrap().write_all(&request.body).unwrap();
        git.wait_with_output().unwrap().stdout
    };
    match request.path.as_str() {
        "/keel.git/info/refs" => Answer::new(
            "application/x-git-upload-pack-advertisement",
            [&b"001e# service=git-upload-pack\n0000"[..], &upload_pack(&["--advertise-refs"])]
                .concat(),
        ),
        "/keel.git/git-upload-pack" => {
            Answer::new("application/x-git-upload-pack-result", upload_pack(&[]))
        }
        path => {
            let mut releases = releases.lock().unwrap();
            releases.downloads += 1;
            releases.files.get(path).map_or_else(Answer::not_found, |file| {
                Answer::new("application/gzip", file.clone())
            })
        }
    }
}
