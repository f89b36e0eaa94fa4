//! The edits and tasks of a session. A call counts only once its result shows that it succeeded.

use std::collections::HashMap;

use base::json::Fields;
use serde::Deserialize;

use super::objects;

/// An entry of the model's task list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// What is to be done.
    pub subject: String,
    /// How far it has come.
    pub status: Status,
    pub(super) id: Option<String>,
}

/// How far a [`Task`] has come.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has not been started.
    #[default]
    Pending,
    /// It is under way.
    InProgress,
    /// It is completed or deleted.
    #[serde(rename = "completed", alias = "deleted")]
    Closed,
}

enum Call {
    Edit { file: String },
    CreateTask { subject: String },
    UpdateTask { id: String, subject: Option<String>, status: Option<Status> },
    ReplaceTasks(Vec<Task>),
}

impl Call {
    fn of(block: &Fields) -> Option<Self> {
        let input = block.object("input");
        match block.text("name")?.as_str() {
            "Edit" | "MultiEdit" | "Write" => Some(Self::Edit { file: input.text("file_path")? }),
            "NotebookEdit" => Some(Self::Edit { file: input.text("notebook_path")? }),
            "TaskCreate" => Some(Self::CreateTask { subject: input.text("subject")? }),
            "TaskUpdate" => Some(Self::UpdateTask {
                id: input.text("taskId")?,
                subject: input.text("subject"),
                status: input.get("status"),
            }),
            "TodoWrite" => {
                Some(Self::ReplaceTasks(objects(&input, "todos").iter().map(todo).collect()))
            }
            _ => None,
        }
    }
}

fn todo(fields: &Fields) -> Task {
    Task { subject: fields.get("content"), status: fields.get("status"), id: None }
}

#[derive(Default)]
pub struct Work {
    /// The calls that have no result yet, by their id.
    unanswered: HashMap<String, Call>,
    /// The latest is last.
    files: Vec<String>,
    tasks: Vec<Task>,
}

impl Work {
    pub fn add_calls(&mut self, line: &Fields) {
        for block in objects(&line.object("message"), "content") {
            if let Some(call) = Call::of(&block) {
                self.unanswered.insert(block.get("id"), call);
            }
        }
    }

    pub fn add_results(&mut self, line: &Fields) {
        for block in objects(&line.object("message"), "content") {
            let Some(id) = block.text("tool_use_id") else { continue };
            let Some(call) = self.unanswered.remove(&id) else { continue };
            if !block.get::<bool>("is_error") {
                self.apply(call, &line.object("toolUseResult"));
            }
        }
    }

    fn apply(&mut self, call: Call, result: &Fields) {
        match call {
            Call::Edit { file } => {
                self.files.retain(|known| *known != file);
                self.files.push(file);
            }
            Call::CreateTask { subject } => {
                let id = result.object("task").text("id");
                self.tasks.push(Task { subject, status: Status::Pending, id });
            }
            Call::UpdateTask { id, subject, status } => {
                let is_named = |task: &&mut Task| task.id.as_ref() == Some(&id);
                let Some(task) = self.tasks.iter_mut().rfind(is_named) else { return };
                if let Some(subject) = subject {
                    task.subject = subject;
                }
                task.status = status.unwrap_or(task.status);
            }
            Call::ReplaceTasks(tasks) => self.tasks = tasks,
        }
    }

    pub fn edited_files(&self) -> Vec<String> {
        self.files.iter().rev().cloned().collect()
    }

    pub fn open_tasks(&self) -> Vec<Task> {
        self.tasks.iter().filter(|task| task.status != Status::Closed).cloned().collect()
    }
}
