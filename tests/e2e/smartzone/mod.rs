mod band;
mod handoff;
mod recovery;
mod session;
mod warning;
