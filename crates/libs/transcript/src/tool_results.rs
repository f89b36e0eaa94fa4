//! How much of a conversation each tool's results make up.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead};

use base::skim::{Raw, Skim};

use crate::Log;
use crate::estimate::Estimate;

/// The results of one tool. Their tokens are estimated from their length.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct ToolResults {
    /// How many results there are.
    pub count: u64,
    /// The tokens of them all.
    pub tokens: u64,
    /// The tokens of the largest.
    pub largest: u64,
}

/// A call or a result: a block of a Claude Code message, or the payload of a line of Codex's.
#[derive(Default)]
struct Block<'a> {
    kind: Raw<'a>,
    call: Raw<'a>,
    tool: Raw<'a>,
    size: Estimate,
}

/// Adds the results in a log of either agent to `tools`, under their tools' names.
pub fn add_tool_results(log: &Log, tools: &mut BTreeMap<String, ToolResults>) -> io::Result<()> {
    let mut tool_of_call = HashMap::new();
    let mut visit = |block: Block| match block.kind.0 {
        b"tool_use" | b"function_call" | b"custom_tool_call" => {
            tool_of_call.insert(block.call.0.to_vec(), block.tool.decode());
        }
        b"tool_result" | b"function_call_output" | b"custom_tool_call_output" => {
            let Some(tool) = tool_of_call.remove(block.call.0) else { return };
            let results = tools.entry(tool).or_default();
            results.count += 1;
            results.tokens += block.size.tokens();
            results.largest = results.largest.max(block.size.tokens());
        }
        _ => {}
    };
    for line in log.open()?.split(b'\n') {
        let line = line?;
        // A damaged line counts as far as it goes.
        let _ = Skim::new(&line).object(|key, value| match key {
            b"message" => value.object(|key, value| match key {
                b"content" => value.array(|block| Block::read(block).map(&mut visit)),
                _ => value.skip(),
            }),
            b"payload" => Block::read(value).map(&mut visit),
            _ => value.skip(),
        });
    }
    Ok(())
}

impl<'a> Block<'a> {
    fn read(object: &mut Skim<'a>) -> Option<Self> {
        let mut block = Self::default();
        object.object(|key, value| {
            match key {
                b"type" => block.kind = value.text()?,
                // Codex gives a call an id of each kind, and its result names only this one.
                b"call_id" | b"tool_use_id" => block.call = value.text()?,
                b"id" if block.call.is_empty() => block.call = value.text()?,
                b"name" => block.tool = value.text()?,
                b"content" | b"output" => block.size.add(value)?,
                _ => value.skip()?,
            }
            Some(())
        })?;
        Some(block)
    }
}

#[cfg(test)]
mod tests {
    use base::file::FileStamp;
    use serde_json::json;

    use super::*;

    #[test]
    fn results_are_added_up_by_tool_for_either_agent() {
        let call = |id, name| json!({"type": "tool_use", "id": id, "name": name});
        let result =
            |id, content| json!({"tool_use_id": id, "type": "tool_result", "content": content});
        let message = |blocks| json!({"message": {"content": blocks}, "toolUseResult": "copy"});
        let lines = [
            message(json!([call("a", "Read"), call("b", "Read"), call("c", "Bash")])),
            message(json!([result("a", json!("x".repeat(400)))])),
            message(json!([result("b", json!([{"type": "text", "text": "x".repeat(40)}]))])),
            json!({"payload": {"type": "function_call", "id": "i", "call_id": "d", "name": "sh"}}),
            json!({"payload": {"type": "function_call_output", "call_id": "d", "output": "four"}}),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines.map(|line| format!("{line}\n")).concat()).unwrap();
        let log = Log { path: file.path().into(), stamp: FileStamp::of(file.path()).unwrap() };
        let mut tools = BTreeMap::new();
        add_tool_results(&log, &mut tools).unwrap();
        assert_eq!(tools["Read"], ToolResults { count: 2, tokens: 110, largest: 100 });
        assert_eq!((tools["sh"].tokens, tools.len()), (1, 2));
    }
}
