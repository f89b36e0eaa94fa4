mod band;
mod commands;
