//! What this process has asked of one provider, and has learnt about its limits.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::providers::Provider;
use crate::providers::reply::{Fault, Outcome, ProviderError};

const MINUTE: Duration = Duration::from_secs(60);
/// This is cautious, because logs and code take more tokens than prose.
const BYTES_PER_TOKEN: usize = 3;

#[derive(Default)]
pub struct Usage {
    in_flight: usize,
    /// When the requests of the last minute started, oldest first.
    starts: VecDeque<Instant>,
    /// The size of the smallest request that the provider found too long.
    refused_bytes: Option<usize>,
    /// Why no request can succeed, once the provider has refused its key or its model.
    pub misconfigured: Option<String>,
    /// The provider answers only when it is not given a schema.
    pub refuses_format: bool,
}

impl Usage {
    /// Returns the bytes that fit in one request.
    pub fn capacity(&self, provider: &Provider) -> usize {
        match self.refused_bytes {
            Some(refused) => refused * 3 / 4,
            None => provider.input_tokens * BYTES_PER_TOKEN,
        }
    }

    pub fn is_busy(&self, provider: &Provider) -> bool {
        self.in_flight >= provider.concurrency.max(1)
    }

    /// Counts a request of `bytes` as started, unless it would break one of the provider's limits.
    pub fn start(
        &mut self,
        provider: &Provider,
        bytes: usize,
        now: Instant,
    ) -> Result<(), ProviderError> {
        if bytes > self.capacity(provider) {
            return Err(ProviderError::new(Fault::TooLong, "the input does not fit"));
        }
        self.starts.retain(|&start| now - start < MINUTE);
        if provider.requests_per_minute.is_some_and(|limit| self.starts.len() >= limit)
            && let Some(&oldest) = self.starts.front()
            && let Ok(wait) = MINUTE.saturating_sub(now - oldest).try_into()
        {
            return Err(ProviderError::new(Fault::Wait(wait), "at its limit for this minute"));
        }
        self.starts.push_back(now);
        self.in_flight += 1;
        Ok(())
    }

    /// Counts a request of `bytes` as ended.
    pub fn end(&mut self, bytes: usize, outcome: &Outcome) {
        self.in_flight -= 1;
        let Err(error) = outcome else { return };
        match error.fault {
            Fault::Misconfigured => self.misconfigured = Some(error.reason.clone()),
            Fault::TooLong => {
                self.refused_bytes = Some(self.refused_bytes.unwrap_or(bytes).min(bytes))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn a_full_minute_waits_for_its_oldest_request() {
        let provider = Provider { requests_per_minute: Some(2), ..Provider::default() };
        let zero = Instant::now();
        let mut usage = Usage::default();
        let mut start_at = |second| usage.start(&provider, 1, zero + Duration::from_secs(second));
        start_at(0).unwrap();
        start_at(10).unwrap();
        assert_eq!(start_at(15).unwrap_err().fault, Fault::Wait(SignedDuration::from_secs(45)));
        start_at(60).unwrap();
    }

    #[test]
    fn a_request_that_was_too_long_lowers_the_capacity() {
        let provider = Provider { input_tokens: 1_000, concurrency: 1, ..Provider::default() };
        let now = Instant::now();
        let mut usage = Usage::default();
        assert_eq!(usage.start(&provider, 3_001, now).unwrap_err().fault, Fault::TooLong);
        usage.start(&provider, 2_000, now).unwrap();
        assert!(usage.is_busy(&provider));
        usage.end(2_000, &Err(ProviderError::new(Fault::TooLong, "")));
        assert!(!usage.is_busy(&provider));
        assert_eq!(usage.capacity(&provider), 1_500);
    }
}
