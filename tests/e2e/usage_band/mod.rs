mod band;
mod budgets;
mod commands;
mod history;
mod real_history;
mod reports;
