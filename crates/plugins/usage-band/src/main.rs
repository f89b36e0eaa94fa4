fn main() -> std::process::ExitCode {
    host::main::<usage_band::UsageBand>()
}
