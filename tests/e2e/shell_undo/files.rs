//! What comes back, and what is left alone.

use std::os::unix::fs::MetadataExt;

use super::*;

#[test]
fn whatever_a_command_does_to_files_is_undone() {
    let sandbox = shop();
    sh(
        &sandbox,
        r#"ln -s src/cart.js link; ln -s nowhere broken; echo x > $'caf\xe9.txt'
        mkdir -m 555 sealed; printf 'rm -r uploads .env' > wipe.sh; chmod 750 wipe.sh
        head -c 3000000 /dev/urandom > uploads/video.bin; echo x > $'two\nlines'"#,
    );
    for command in [
        "rm -rf src uploads .env empty sealed",
        "./wipe.sh",
        "rm *.txt link broken two*",
        "perl -e 'unlink glob q(notes/*); rename q(docs), q(manual)'",
        "sed -i.bak s/total/count/ src/*.js",
        "chmod -R go-rwx . && chmod +x .env",
        "echo through > link; echo made > broken",
        "rm -r src && ln -s docs src",
        "rm -r notes LICENSE && echo file > notes && mkdir -p LICENSE/deep",
        "mv uploads/video.bin . && truncate -s 10 video.bin",
        "mv src tmp && mv docs src && mv tmp docs",
    ] {
        assert_round_trip(&sandbox, command);
    }
}

#[test]
fn it_needs_no_git_and_is_found_from_a_subfolder() {
    let sandbox = Sandbox::new();
    sh(&sandbox, "mkdir -p a/b; echo one > a/b/c; echo two > d");
    assert_round_trip(&sandbox, "rm -r a");
    run(&sandbox, "rm d");
    let mut undo = sandbox.keel("shell-undo", &["undo", "--yes"]);
    undo.current_dir(sandbox.project.join("a/b")).run().ok();
    assert_eq!(read(&sandbox, "d"), "two\n");
}

#[test]
fn a_deleted_file_gets_its_time_and_its_other_names_back() {
    let sandbox = shop();
    sh(&sandbox, "touch -d 2020-01-02 .env; ln notes/plan.md notes/same.md");
    let stat = |path| fs::metadata(sandbox.project.join(path)).unwrap();
    let modified = stat(".env").mtime();
    run(&sandbox, "rm -r .env notes");
    undo(&sandbox);
    assert_eq!(stat(".env").mtime(), modified);
    assert_eq!(stat("notes/plan.md").ino(), stat("notes/same.md").ino());
}

#[test]
fn regenerable_output_is_neither_saved_nor_ever_deleted() {
    let sandbox = shop();
    configure(&sandbox, serde_json::json!({"regenerable": "renders"}));
    sh(&sandbox, "mkdir renders; echo frame > renders/1.png");
    assert_eq!(run(&sandbox, "rm -rf node_modules renders"), "");
    assert!(listed(&sandbox).is_empty());

    // Without its `.gitignore`, `dist` is seen for the first time, which does not make it new.
    run(&sandbox, "rm .gitignore");
    undo(&sandbox);
    assert_eq!(read(&sandbox, "dist/app.js"), "built\n");

    sh(&sandbox, "mkdir build; echo by-hand > build/notes.txt");
    assert_round_trip(&sandbox, "echo build >> .gitignore; rm build/notes.txt");
}

#[test]
fn what_is_named_outside_the_project_comes_back() {
    let sandbox = shop();
    sh(
        &sandbox,
        "mkdir -p ~/Documents/old ~/other; cd ~; echo thesis > Documents/old/thesis.txt
        echo 'alias x=y' > .zshrc; cd other; git init -q; echo a > a; git add a; git commit -qm A
        echo edit >> a; ln -s ~/Documents ~/app/papers",
    );
    sandbox.write("x.db", "SQLite format 3\0");
    sandbox.write("x.db-wal", "frames");
    let outside = || {
        let mut all = picture(&sandbox.home);
        all.retain(|path, _| !path.starts_with(".claude"));
        all
    };
    let before = outside();
    for command in [
        "rm -rf ~/Documents",
        "cd ../Documents && rm old/*.txt",
        "rm papers/old/thesis.txt",
        "echo 'export A=1' >> ~/.zshrc",
        "cp .env ~/ && mv notes ~/Documents/",
        "mv ~/Documents/old .",
        "mkdir -p ~/new/deep && echo x > ~/new/deep/file",
        "find ~/Documents -name '*.txt' -delete",
        "find ../Documents -type f | xargs rm",
        "for f in $(grep -rl thesis ~/Documents); do sed -i s/t/T/ $f; done",
        "echo checkpointed > ~/x.db; perl -e 'unlink qq($ENV{HOME}/x.db-wal)'",
        "git -C ../other reset -q --hard",
        &format!("perl -e 'unlink \"{}/.zshrc\"'", sandbox.home.display()),
    ] {
        run(&sandbox, command);
        assert_ne!(outside(), before, "{command}");
        undo(&sandbox);
        assert_eq!(outside(), before, "{command}");
    }
}

#[test]
fn a_file_that_has_changed_since_is_kept_until_it_is_forced() {
    let sandbox = shop();
    run(&sandbox, "rm -r notes .env; mkdir new; echo first > new/a; echo first > new/b");
    sh(&sandbox, "echo KEY=typed-again > .env; echo more >> new/a");
    let report = undo_in_part(&sandbox, &[]);
    assert!(report.contains("kept .env: it has changed since"), "{report}");
    assert_eq!(read(&sandbox, ".env"), "KEY=typed-again\n");
    assert_eq!(read(&sandbox, "new/a"), "first\nmore\n");
    assert!(exists(&sandbox, "notes/plan.md") && !exists(&sandbox, "new/b"));

    cli(&sandbox, &["undo", "1", "--yes", "--force"]).ok();
    assert_eq!(read(&sandbox, ".env"), "KEY=the-only-copy\n");
    assert!(!exists(&sandbox, "new"));
    cli(&sandbox, &["redo"]).ok();
    assert_eq!(read(&sandbox, ".env"), "KEY=typed-again\n");
    assert_eq!(read(&sandbox, "new/a"), "first\nmore\n");
}

#[test]
fn nothing_is_written_through_a_link_that_came_later() {
    let sandbox = shop();
    run(&sandbox, "rm notes/plan.md");
    sh(&sandbox, "rmdir notes; mkdir ~/elsewhere; ln -s ~/elsewhere notes");
    assert!(undo_in_part(&sandbox, &[]).contains("a file or a link is where its folder should be"));
    assert!(!sandbox.home.join("elsewhere/plan.md").exists());
}

#[test]
fn a_file_that_was_moved_in_from_an_unseen_place_is_not_removed() {
    let sandbox = shop();
    sh(&sandbox, "mkdir ~/Desktop; echo only > ~/Desktop/draft; sleep 0.1");
    run(&sandbox, "perl -e 'rename qq($ENV{HOME}/Desktop/draft), q(draft)'");
    assert!(undo_in_part(&sandbox, &[]).contains("kept draft"));
    assert_eq!(read(&sandbox, "draft"), "only\n");
}

#[test]
fn a_database_and_its_journal_come_back_together_or_not_at_all() {
    let sandbox = shop();
    sh(&sandbox, "echo pages > shop.db; echo frames > shop.db-wal; echo index > shop.db-shm");
    assert_round_trip(&sandbox, "rm shop.db*");

    run(&sandbox, "echo checkpointed > shop.db; rm shop.db-wal");
    sh(&sandbox, "echo newer-frames > shop.db-wal");
    assert!(undo_in_part(&sandbox, &[]).contains("kept shop.db: the database or its journal"));
    assert_eq!(read(&sandbox, "shop.db"), "checkpointed\n");

    sh(&sandbox, "rm shop.db-wal");
    run(&sandbox, "echo emptied > shop.db");
    sh(&sandbox, "sleep 0.05; echo a-server-has-it-open > shop.db-wal");
    undo_in_part(&sandbox, &[]);
    assert_eq!(read(&sandbox, "shop.db"), "emptied\n");
}

#[test]
fn what_was_deleted_between_commands_can_be_had_by_its_number() {
    let sandbox = shop();
    run(&sandbox, "touch a");
    sh(&sandbox, "rm -r notes");
    run(&sandbox, "touch b");
    let between = &listed(&sandbox)[1];
    assert_eq!((&between["command"], &between["counts"]["deleted"]), (&Value::Null, &1.into()));
    undo(&sandbox);
    undo(&sandbox);
    assert!(!exists(&sandbox, "notes") && !exists(&sandbox, "a"));
    cli(&sandbox, &["undo", &between["id"].to_string(), "--yes"]).ok();
    assert!(exists(&sandbox, "notes/plan.md"));
}

#[test]
fn snapshots_write_nothing_in_the_project_and_the_store_is_private() {
    let sandbox = shop();
    sh(&sandbox, "head -c 2000000 /dev/urandom > big; chmod 777 big");
    let stamps = || -> Vec<_> {
        let entries = WalkDir::new(&sandbox.project).sort_by_file_name().into_iter().flatten();
        let stamp = |found: fs::Metadata| (found.ctime(), found.ctime_nsec(), found.nlink());
        entries.map(|entry| (stamp(entry.metadata().unwrap()), entry.into_path())).collect()
    };
    let before = stamps();
    run(&sandbox, "perl -e 1");
    run(&sandbox, "perl -e 1");
    assert_eq!(stamps(), before);
    for entry in WalkDir::new(sandbox.home.join(".claude/keel")).into_iter().flatten() {
        assert_eq!(entry.metadata().unwrap().mode() & 0o077, 0, "{entry:?}");
    }
}
