//! The size of a message for which the model reported no usage.

use base::skim::Skim;

/// This is usual for English and for code.
const BYTES_PER_TOKEN: u64 = 4;
/// The cost of a picture does not follow the length of its encoding.
const TOKENS_PER_PICTURE: u64 = 1_500;
/// A message holds blocks, and a tool's result holds blocks of its own.
const MAX_NESTING: u8 = 3;

/// Adds up what is sent to the model. A line also holds a second copy of each tool result, and
/// much else that is never sent.
#[derive(Default)]
pub struct Estimate {
    bytes: u64,
}

impl Estimate {
    pub fn tokens(&self) -> u64 {
        self.bytes / BYTES_PER_TOKEN
    }

    /// A line that is cut short counts as far as it goes.
    pub fn add_line(&mut self, line: &[u8]) {
        let _ = Skim::new(line).object(|key, value| match key {
            b"message" => self.add(value),
            _ => value.skip(),
        });
    }

    /// Adds a message, a list of blocks or a string.
    pub fn add(&mut self, content: &mut Skim) -> Option<()> {
        self.add_content(content, MAX_NESTING)
    }

    fn add_content(&mut self, content: &mut Skim, depth: u8) -> Option<()> {
        match content.peek()? {
            b'"' => {
                self.bytes += content.text()?.0.len() as u64;
                Some(())
            }
            b'[' if depth > 0 => content.array(|block| self.add_block(block, depth)),
            b'{' if depth > 0 => self.add_block(content, depth),
            _ => content.skip(),
        }
    }

    fn add_block(&mut self, block: &mut Skim, depth: u8) -> Option<()> {
        block.object(|key, value| match key {
            b"content" | b"text" | b"thinking" => self.add_content(value, depth - 1),
            b"input" => {
                self.bytes += value.value()?.len() as u64;
                Some(())
            }
            b"source" => {
                self.bytes += TOKENS_PER_PICTURE * BYTES_PER_TOKEN;
                value.skip()
            }
            _ => value.skip(),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn tokens(content: Value) -> u64 {
        let copy = "x".repeat(50_000);
        let line = json!({"type": "user", "message": {"content": content}, "toolUseResult": copy});
        let mut estimate = Estimate::default();
        estimate.add_line(line.to_string().as_bytes());
        estimate.tokens()
    }

    #[test]
    fn only_what_the_model_is_sent_counts() {
        let text = "x".repeat(400);
        let picture = json!({"type": "image", "source": {"data": "x".repeat(900_000)}});
        let result = json!({"type": "tool_result", "content": [{"text": text}, picture]});
        assert_eq!(tokens(json!(text)), 100);
        assert_eq!(tokens(json!([{"thinking": text, "signature": text}, {"text": text}])), 200);
        assert_eq!(tokens(json!([{"type": "tool_use", "input": {"a": text}}])), 102);
        assert_eq!(tokens(json!([result])), 1_600);
    }
}
