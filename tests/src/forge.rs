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
        let shared = Arc::clone(&releases);
        let repository = marketplace.path.clone();
        let server = Server::start(move |request| answer(&request, &repository, &shared));
        Self { releases, server }
    }

    /// Commits the marketplace as it stands, and returns the URL to install from.
    pub fn publish(&self, sandbox: &Sandbox, marketplace: &Marketplace) -> String {
        sandbox.commit_all(&marketplace.path, "Publish");
        format!("{}/keel.git", self.server.url())
    }

    /// Serves a plugin's archive and pins it in the marketplace.
    pub fn release(&self, sandbox: &Sandbox, marketplace: &Marketplace, name: &str) {
        let folder = archives(sandbox, name);
        let url = format!("{}/releases", self.server.url());
        let pins = workspace::release_lock(&folder, name, &url).unwrap();
        // After the version and the URL, each line is a target and its checksum.
        for pin in pins.lines().skip(2) {
            let (target, _) = pin.split_once(' ').unwrap();
            let file = format!("{name}-{target}.tar.gz");
            let archive = fs::read(folder.join(&file)).unwrap();
            self.releases.lock().unwrap().files.insert(format!("/releases/{file}"), archive);
        }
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

/// Returns the folder of `dist build` under `cargo xtask test --dist`. Otherwise it makes a folder
/// with one archive of the same layout.
fn archives(sandbox: &Sandbox, name: &str) -> PathBuf {
    #[expect(clippy::disallowed_methods, reason = "this configures the tests, not a plugin")]
    let built = std::env::var_os("KEEL_DIST_ARCHIVES");
    if let Some(folder) = built {
        return folder.into();
    }
    let stem = format!("{name}-{}", workspace::host_target());
    let file = format!("{stem}.tar.gz");
    let folder = sandbox.root.join("distrib");
    fs::create_dir_all(folder.join(&stem)).unwrap();
    fs::copy(workspace::binary(name), folder.join(&stem).join(name)).unwrap();
    sandbox.command("tar").current_dir(&folder).args(["-czf", &file, &stem]).run().ok();
    folder
}

fn answer(request: &Request, repository: &Path, releases: &Mutex<Releases>) -> Answer {
    match request.path.as_str() {
        "/keel.git/info/refs" => {
            let mut body = b"001e# service=git-upload-pack\n0000".to_vec();
            body.extend(upload_pack(request, repository, &["--advertise-refs"]));
            Answer::new("application/x-git-upload-pack-advertisement", body)
        }
        "/keel.git/git-upload-pack" => {
            let body = upload_pack(request, repository, &[]);
            Answer::new("application/x-git-upload-pack-result", body)
        }
        path => {
            let mut releases = releases.lock().unwrap();
            releases.downloads += 1;
            match releases.files.get(path) {
                Some(file) => Answer::new("application/gzip", file.clone()),
                None => Answer::not_found(),
            }
        }
    }
}

/// Speaks git's smart protocol, which Claude Code needs because it clones shallowly.
fn upload_pack(request: &Request, repository: &Path, flags: &[&str]) -> Vec<u8> {
    let mut command = Command::new("git");
    command.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(repository);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut git = command.spawn().unwrap();
    git.stdin.take().unwrap().write_all(&request.body).unwrap();
    git.wait_with_output().unwrap().stdout
}
