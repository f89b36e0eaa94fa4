mod band;
mod commands;
mod history;
mod real_history;
