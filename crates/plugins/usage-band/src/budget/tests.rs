use jiff::SignedDuration;
use limits::{Reading, Window};

use super::*;
use crate::options::Segment;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const RESET: Timestamp = Timestamp::constant(3_600, 0);

fn set(arguments: &str) -> State {
    let mut state = State::default();
    command::apply(&mut state, arguments).unwrap();
    state
}

fn meters(state: &State, five_hour: f64, usd: f64, now: Timestamp) -> Vec<Meter> {
    let window = Window { used_percent: five_hour, resets_at: Some(RESET), minutes: Some(300) };
    let reading = Some(Reading::new(window, NOW));
    let limits = [Gauge::new(Segment::FiveHour, None, "5h".into(), reading, now)];
    let used = Use { limits: &limits, session_usd: usd, day_usd: usd, midnight: Some(RESET) };
    state.meters(&used, &Options::default(), now)
}

fn step(state: &mut State, five_hour: f64, usd: f64, now: Timestamp) -> Verdict {
    let meters = meters(state, five_hour, usd, now);
    verdict(state, &meters, &Options::default(), now)
}

fn answer(state: &mut State, five_hour: f64, usd: f64, choice: &str) {
    let meters = meters(state, five_hour, usd, NOW);
    decide(state, &meters, &Options::default(), choice);
}

fn asks(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Ask { .. })
}

#[test]
fn with_no_budget_everything_goes() {
    assert_eq!(step(&mut State::default(), 100.0, 1e6, NOW), Verdict::Go);
}

#[test]
fn going_on_moves_the_line_from_where_the_session_stands() {
    let mut state = set("session $4");
    assert_eq!(step(&mut state, 0.0, 3.99, NOW), Verdict::Go);
    let question = "This session has cost $4.50, and its budget is $4. Go on?".to_owned();
    let choices = vec!["Stop".to_owned(), "Go on for $1 more".to_owned()];
    assert_eq!(step(&mut state, 0.0, 4.5, NOW), Verdict::Ask { question, choices });
    answer(&mut state, 0.0, 4.5, "Go on for $1 more");
    assert_eq!(step(&mut state, 0.0, 5.49, NOW), Verdict::Go);
    answer(&mut state, 0.0, 5.5, "maybe");
    assert!(asks(step(&mut state, 0.0, 5.5, NOW)));
    answer(&mut state, 0.0, 5.5, "$10");
    assert_eq!(step(&mut state, 0.0, 15.0, NOW), Verdict::Go);
    state.start_conversation();
    assert!(asks(step(&mut state, 0.0, 4.0, NOW)));
}

#[test]
fn a_stop_holds_until_the_next_prompt() {
    let mut state = set("85%");
    answer(&mut state, 85.0, 0.0, "");
    for _ in 0..2 {
        let Verdict::Stop(words) = step(&mut state, 85.0, 0.0, NOW) else { panic!() };
        assert!(words.contains("The 5h limit is 85% used") && words.contains("pause_at"));
    }
    state.forget_answer();
    assert!(asks(step(&mut state, 85.0, 0.0, NOW)));
}

#[test]
fn waiting_ends_at_the_reset_and_a_budget_that_never_resets_still_asks() {
    let mut state = set("pause 85 session 5");
    answer(&mut state, 90.0, 0.0, "Wait for the reset (1h)");
    assert_eq!(step(&mut state, 90.0, 0.0, NOW), Verdict::WaitUntil(RESET));
    assert!(asks(step(&mut state, 90.0, 5.0, NOW)));
    assert_eq!(step(&mut state, 90.0, 0.0, RESET), Verdict::Go);
}

#[test]
fn what_was_allowed_today_is_not_allowed_tomorrow() {
    let mut state = set("day 20");
    answer(&mut state, 0.0, 20.0, "100");
    assert_eq!(step(&mut state, 0.0, 50.0, NOW), Verdict::Go);
    assert!(asks(step(&mut state, 0.0, 50.0, RESET + SignedDuration::from_secs(1))));
}

#[test]
fn the_command_takes_all_of_its_words_or_none() {
    let options = Options { daily_budget: Some(9.0), ..Options::default() };
    let amounts = |state: &State| Budget::ALL.map(|budget| state.amount(budget, &options));
    assert_eq!(amounts(&set("2,50")), [None, Some(2.5), Some(9.0)]);
    assert_eq!(amounts(&set("Day OFF pause_at=80%")), [Some(80.0), None, None]);
    assert_eq!(amounts(&set("off")), [None; 3]);
    for mistake in ["5 day", "pause 101", "session 0", "session -1", "week 5", "day 5%"] {
        let mut state = State::default();
        assert!(command::apply(&mut state, mistake).is_err(), "{mistake}");
        assert!(state.set_here.is_empty());
    }
}
