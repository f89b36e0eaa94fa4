fn main() -> std::process::ExitCode {
    host::main::<pr_tracker::PrTracker>()
}
