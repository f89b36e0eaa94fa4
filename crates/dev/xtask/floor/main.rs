fn main() {
    // The launcher removes a binary that has no version to show.
    if std::env::args_os().nth(1).is_some_and(|argument| argument == "--version") {
        println!("floor");
    }
}
