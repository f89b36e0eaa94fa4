fn main() -> std::process::ExitCode {
    host::main::<repo_guard::RepoGuard>()
}
