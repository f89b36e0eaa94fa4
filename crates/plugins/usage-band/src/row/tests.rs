use insta::assert_snapshot;
use jiff::SignedDuration;
use limits::{Reading, Window};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::facts::{CODEX, Gauge};
use crate::next_event::NextEvent;
use crate::options::Clock;
use crate::session::Session;

const NOW_MS: i64 = 1_798_898_520_000;

fn facts(event: Value) -> Facts {
    let clock = "2027-01-02T14:02[+00:00]".parse().unwrap();
    Facts {
        clock,
        session: Session::from_mod("s".into(), &serde_json::from_str(&event.to_string()).unwrap()),
        ..Facts::default()
    }
}

fn mid_session(cache_minutes: i64) -> Facts {
    let expires_at = NOW_MS + cache_minutes * 60_000;
    facts(json!({
        "context": {"tokens": 82_210, "window": 1_000_000, "autoCompactThreshold": 367_000},
        "cost": {"usd": 1.239},
        "limits": {"promptCache": {"expiresAt": expires_at, "ttl": "1h", "recacheTokens": 82_210}},
    }))
}

fn add_gauge(
    facts: &mut Facts,
    segment: Segment,
    label: &str,
    used_percent: f64,
    reset_minutes: i64,
    age_minutes: i64,
) {
    let now = facts.now();
    let length = if label == "5h" { 300 } else { 10_080 };
    let window = Window {
        used_percent,
        resets_at: Some(now + SignedDuration::from_mins(reset_minutes)),
        minutes: Some(length),
    };
    let owner = if segment == Segment::Codex { Some(CODEX.to_owned()) } else { None };
    let reading = Reading::new(window, now - SignedDuration::from_mins(age_minutes));
    facts.gauges.push(Gauge::new(segment, owner, label.into(), Some(reading), now));
}

fn with_claude(mut facts: Facts, five_hour: f64, reset_minutes: i64, age_minutes: i64) -> Facts {
    add_gauge(&mut facts, Segment::FiveHour, "5h", five_hour, reset_minutes, age_minutes);
    add_gauge(&mut facts, Segment::SevenDay, "7d", 41.0, 5_000, age_minutes);
    facts
}

fn with_codex(mut facts: Facts, used: f64) -> Facts {
    add_gauge(&mut facts, Segment::Codex, "5h", used, 200, 0);
    add_gauge(&mut facts, Segment::Codex, "7d", 40.0, 2_000, 0);
    facts
}

/// A band gets five columns fewer than its terminal has.
fn at_widths(facts: &Facts, options: &Options, widths: &[usize]) -> String {
    widths.iter().map(|width| draw(facts, options).draw(width - 5, false) + "\n").collect()
}

fn widest(facts: &Facts) -> String {
    at_widths(facts, &Options::default(), &[200])
}

#[test]
fn details_give_way_from_200_columns_to_40() {
    let facts = with_codex(with_claude(mid_session(42), 23.5, 119, 0), 12.0);
    assert_snapshot!(at_widths(&facts, &Options::default(), &[200, 160, 120, 100, 80, 60, 40]), @"
    5h ■■■■□ 76% left (resets 1h59m) · 7d ■■■□□ 59% (resets 3d11h) │ Codex 5h ■■■■□ 88% (3h20m) · 7d ■■■□□ 60% (1d9h) │ ctx 82k/367k 78% left │ cache 42m │ ~$1.24 │ 2:02pm
    5h ■■■■□ 76% left (resets 1h59m) · 7d ■■■□□ 59% (resets 3d11h) │ Codex 5h 88% (3h20m) · 7d 60% (1d9h) │ ctx 82k/367k 78% left │ cache 42m │ ~$1.24 │ 2:02pm
    5h 76% left (1h59m) · 7d 59% (3d11h) │ Codex 5h 88% · 7d 60% │ ctx 82k 78% │ cache 42m │ ~$1.24 │ 2:02pm
    5h 76% left (1h59m) · 7d 59% (3d11h) │ Codex 5h 88% · 7d 60% │ ctx 82k 78% │ cache 42m │ ~$1.24
    5h 76% left (1h59m) · 7d 59% (3d11h) │ Codex 5h 88% · 7d 60% │ ctx 82k 78%
    5h 76% left (1h59m) · 7d 59% (3d11h) │ ctx 82k 78%
    5h 76% left · 7d 59% │ ctx 82k 78%
    ");
}

#[test]
fn trouble_reads_without_colour_and_keeps_its_countdown() {
    let facts = with_claude(mid_session(-1), 92.0, 119, 0);
    assert_snapshot!(at_widths(&facts, &Options::default(), &[200, 80, 60, 40]), @"
    5h ■□□□□ 8%!! left (resets 1h59m) out in 15m · 7d ■■■□□ 59% left (resets 3d11h) │ ctx 82k/367k 78% left │ cache cold 82k to rebuild │ ~$1.24 │ 2:02pm
    5h 8%!! left (1h59m) out in 15m · 7d 59% (3d11h) │ ctx 82k 78%
    5h 8%!! left (1h59m) out in 15m · 7d 59% │ ctx 82k 78%
    5h 8%!! left (1h59m) · 7d 59%
    ");
}

#[test]
fn an_old_reading_shows_its_age_and_an_expired_one_is_unknown() {
    let new_session = facts(json!({"context": {"totalTokens": 18_614, "window": 200_000}}));
    let facts = with_claude(new_session, 95.0, -1, 360);
    assert_snapshot!(at_widths(&facts, &Options::default(), &[200, 40]), @"
    5h – · 7d ■■■□□ 59% left (resets 3d11h), read 6h ago │ ctx ~19k/200k 91% left │ 2:02pm
    5h – · 7d 59% left, 6h ago
    ");
}

#[test]
fn an_api_key_user_sees_cost_and_no_empty_slots() {
    assert_snapshot!(at_widths(&mid_session(4), &Options::default(), &[200, 40]), @"
    ctx 82k/367k 78% left │ cache 4m │ ~$1.24 │ 2:02pm
    ctx 82k 78% left │ ~$1.24
    ");
}

#[test]
fn smartzones_level_outlasts_the_room_that_is_left() {
    let row = |tokens: u64, level, widths: &[usize]| {
        let mut facts = facts(json!({"context": {"tokens": tokens, "window": 367_000}}));
        facts.overrun = Some(Overrun { level, threshold: 75_000 });
        at_widths(&facts, &Options::default(), widths)
    };
    let rows = [
        row(82_000, zone::Level::PAST, &[200]),
        row(131_000, zone::Level::FAR_PAST, &[200, 30, 20]),
        row(340_000, zone::Level::FAR_PAST, &[200, 25]),
        row(0, zone::Level::WELL_PAST, &[200]),
    ];
    assert_snapshot!(rows.concat(), @"
    ctx 82k! past 75k, 78% left of 367k │ 2:02pm
    ctx 131k!! far past 75k, 64% left of 367k │ 2:02pm
    ctx 131k!! far past 75k
    ctx 131k!!
    ctx 340k!! far past 75k, 7%!! left of 367k │ 2:02pm
    ctx 340k!!, 7%!!
    ctx well past 75k! │ 2:02pm
    ");
}

#[test]
fn a_resumed_session_says_what_its_first_prompt_rebuilds() {
    let resumed = |expired| {
        facts(
            json!({"resumed": {"context_tokens": 60_130, "prompt_cache_likely_expired": expired}}),
        )
    };
    assert_eq!(widest(&resumed(true)), "cache cold 60k to rebuild │ 2:02pm\n");
    assert_eq!(widest(&resumed(false)), "2:02pm\n");
}

#[test]
fn options_choose_order_wording_and_characters() {
    use Segment::{Context, FiveHour, Next, SevenDay};
    let segments = vec![Segment::Clock, Next, SevenDay, Context, FiveHour, Next];
    let options = Options {
        segments,
        show: Show::Used,
        amber_at: 60,
        ascii: true,
        clock: Clock::TwentyFourHour,
        ..Options::default()
    };
    let mut facts = with_claude(mid_session(42), 23.5, 119, 0);
    facts.next_event =
        Some(NextEvent { date: "2027-01-03".into(), text: "Demo\x1b[2J\nday".into() });
    assert_snapshot!(at_widths(&facts, &options, &[200]), @"14:02 | tomorrow Demo[2J day | 7d ##--- 41%! used (resets 3d11h) | ctx 82k/367k 22% used | 5h #---- 24% used (resets 1h59m)");
}

#[test]
fn the_row_is_refreshed_when_the_cache_countdown_turns() {
    let expiring_in =
        |ms: i64| facts(json!({"limits": {"promptCache": {"expiresAt": NOW_MS + ms}}}));
    assert_eq!([130_000, -1].map(|ms| next_change_ms(&expiring_in(ms))), [10_050, 60_050]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_row_always_fits_and_keeps_both_claude_windows(
        claude in 0.0..130.0, codex in 0.0..130.0, reset in -60..300i64, age in 0..9_000i64,
        cache in -5..60i64, ascii: bool, width in 40..=200usize,
    ) {
        let facts = with_codex(with_claude(mid_session(cache), claude, reset, age), codex);
        let line = at_widths(&facts, &Options { ascii, ..Options::default() }, &[width]);
        prop_assert!(line.trim_end().chars().count() <= width - 5, "{line}");
        prop_assert!(line.starts_with("5h") && line.contains("7d"), "{line}");
        prop_assert!(!ascii || line.is_ascii(), "{line}");
    }
}

#[test]
fn a_model_is_named_as_people_say_it() {
    let ids = ["claude-opus-5-6[1m]", "claude-haiku-4-5-20251001", "claude-3-opus", "glm-4.7"];
    assert_eq!(ids.map(model_name), ["Opus 5.6", "Haiku 4.5", "claude-3-opus", "glm-4.7"]);
}
