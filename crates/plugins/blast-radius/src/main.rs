fn main() -> std::process::ExitCode {
    host::main::<blast_radius::BlastRadius>()
}
