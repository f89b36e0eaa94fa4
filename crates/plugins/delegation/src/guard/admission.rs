//! Whether a subagent may start. Nothing here reads a file or the clock.

use base::Machine;

use super::ledger::Status;
use super::model::{self, Choice};
use crate::options::Options;

/// What the caps need to know about a subagent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subagent {
    Cheap,
    Premium(Fallback),
}

/// What can be done for a premium subagent when the premium cap is full.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    /// The options move it to this cheaper model.
    MoveTo(&'static str),
    /// The caller can call again and name a cheaper model.
    CallAgain,
    /// Claude Code would ignore any other model that the call named.
    Impossible,
}

/// The outcome of [`admit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    /// It starts, and takes an ordinary slot.
    Cheap,
    /// It starts, and takes a premium slot as well.
    Premium,
    /// It starts on this cheaper model, and takes an ordinary slot.
    MovedTo(&'static str),
    Refused(Refusal),
}

/// The cap that an agent has to wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// The cap on all subagents.
    TotalCap,
    /// The premium cap, when naming a cheaper model would not help.
    PremiumCap,
    /// The premium cap, when the same call with a cheaper model would be admitted.
    PremiumCapUnlessCheaper,
    /// The cap on the agents that workflows start.
    WorkflowCap,
}

impl Subagent {
    pub fn of(choice: &Choice, options: &Options, machine: &Machine) -> Self {
        let is_premium = |model: &str| model::is_premium(model, &options.premium_models, machine);
        let may_be_premium = match &choice.model {
            Some(model) => is_premium(model),
            None => !options.premium_models.is_empty(),
        };
        if !may_be_premium {
            return Self::Cheap;
        }
        if choice.is_forced {
            return Self::Premium(Fallback::Impossible);
        }
        match options.over_premium_cap.model() {
            Some(cheaper) if !is_premium(cheaper) => Self::Premium(Fallback::MoveTo(cheaper)),
            _ => Self::Premium(Fallback::CallAgain),
        }
    }
}

/// Decides whether `subagent` may start while the caps stand as in `status`.
pub fn admit(subagent: Subagent, status: &Status) -> Admission {
    if status.all.is_full {
        let needs_premium_slot =
            matches!(subagent, Subagent::Premium(Fallback::CallAgain | Fallback::Impossible));
        // Of two full caps, the one that opens later decides the wait.
        if needs_premium_slot && status.premium.is_full && status.premium.opens_after(&status.all) {
            return Admission::Refused(Refusal::PremiumCap);
        }
        return Admission::Refused(Refusal::TotalCap);
    }
    let Subagent::Premium(fallback) = subagent else {
        return Admission::Cheap;
    };
    if !status.premium.is_full {
        return Admission::Premium;
    }
    match fallback {
        Fallback::MoveTo(cheaper) => Admission::MovedTo(cheaper),
        Fallback::CallAgain => Admission::Refused(Refusal::PremiumCapUnlessCheaper),
        Fallback::Impossible => Admission::Refused(Refusal::PremiumCap),
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::Admission::{MovedTo, Refused};
    use super::Refusal::{PremiumCap, PremiumCapUnlessCheaper, TotalCap};
    use super::*;
    use crate::guard::ledger::Budget;
    use crate::guard::usage::Scope;
    use crate::options::Overflow;

    const PREMIUM: Subagent = Subagent::Premium(Fallback::CallAgain);
    const FORCED: Subagent = Subagent::Premium(Fallback::Impossible);
    const MOVABLE: Subagent = Subagent::Premium(Fallback::MoveTo("haiku"));

    const OPEN: Budget = Budget { used: 0, cap: Some(2), is_full: false, next_slot_seconds: None };
    const CLOSED: Budget = Budget { cap: Some(0), is_full: true, ..OPEN };

    fn full_for(seconds: i64) -> Budget {
        Budget { used: 2, is_full: true, next_slot_seconds: Some(seconds), ..OPEN }
    }

    fn caps(all: Budget, premium: Budget) -> Status {
        Status {
            window_minutes: 10,
            scope: Scope::Machine,
            all,
            premium,
            workflow: OPEN,
            lifted_for_seconds: None,
        }
    }

    #[test]
    fn with_room_a_subagent_starts_on_its_own_model() {
        let status = caps(OPEN, OPEN);
        assert_eq!(admit(Subagent::Cheap, &status), Admission::Cheap);
        for subagent in [PREMIUM, FORCED, MOVABLE] {
            assert_eq!(admit(subagent, &status), Admission::Premium, "{subagent:?}");
        }
    }

    #[test]
    fn over_the_premium_cap_the_fallback_decides() {
        let status = caps(OPEN, full_for(60));
        assert_eq!(admit(Subagent::Cheap, &status), Admission::Cheap);
        assert_eq!(admit(MOVABLE, &status), MovedTo("haiku"));
        assert_eq!(admit(PREMIUM, &status), Refused(PremiumCapUnlessCheaper));
        assert_eq!(admit(FORCED, &status), Refused(PremiumCap));
    }

    #[test]
    fn the_total_cap_stops_every_subagent() {
        let status = caps(full_for(60), OPEN);
        for subagent in [Subagent::Cheap, PREMIUM, FORCED, MOVABLE] {
            assert_eq!(admit(subagent, &status), Refused(TotalCap), "{subagent:?}");
        }
    }

    #[test]
    fn of_two_full_caps_the_one_that_opens_later_is_named() {
        assert_eq!(admit(PREMIUM, &caps(full_for(60), full_for(90))), Refused(PremiumCap));
        assert_eq!(admit(PREMIUM, &caps(full_for(60), full_for(60))), Refused(TotalCap));
        assert_eq!(admit(PREMIUM, &caps(full_for(90), full_for(60))), Refused(TotalCap));
        assert_eq!(admit(FORCED, &caps(full_for(60), CLOSED)), Refused(PremiumCap));
        assert_eq!(admit(FORCED, &caps(CLOSED, full_for(60))), Refused(TotalCap));
    }

    #[test]
    fn a_subagent_that_needs_no_premium_slot_does_not_wait_for_one() {
        let status = caps(full_for(60), full_for(90));
        assert_eq!(admit(Subagent::Cheap, &status), Refused(TotalCap));
        assert_eq!(admit(MOVABLE, &status), Refused(TotalCap));
    }

    fn on_model(model: &str) -> Choice {
        Choice { model: Some(model.to_owned()), is_forced: false }
    }

    fn subagent(choice: &Choice, options: &Options) -> Subagent {
        Subagent::of(choice, options, &Machine::new("home".as_ref(), Timestamp::UNIX_EPOCH, &[]))
    }

    #[test]
    fn an_unknown_model_is_premium_unless_no_model_is() {
        let unknown = Choice { model: None, is_forced: false };
        let moved = Subagent::Premium(Fallback::MoveTo("sonnet"));
        assert_eq!(subagent(&unknown, &Options::default()), moved);
        let options = Options { premium_models: Vec::new(), ..Options::default() };
        assert_eq!(subagent(&unknown, &options), Subagent::Cheap);
    }

    #[test]
    fn a_subagent_is_moved_only_if_that_would_make_it_cheap() {
        let mut options = Options { over_premium_cap: Overflow::Haiku, ..Options::default() };
        assert_eq!(subagent(&on_model("sonnet"), &options), Subagent::Cheap);
        assert_eq!(subagent(&on_model("opus"), &options), MOVABLE);
        assert_eq!(subagent(&Choice { is_forced: true, ..on_model("opus") }, &options), FORCED);
        options.premium_models.push("haiku".into());
        assert_eq!(subagent(&on_model("opus"), &options), PREMIUM);
    }
}
