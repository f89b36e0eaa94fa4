mod handoff;
mod session;
mod warning;
