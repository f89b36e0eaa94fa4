// Generated from the host crate's types.

export const PROTOCOL_VERSION = 1

export type Reply = { version: number, view: View, effects: Array<Effect>,
/**
 * The answer to a slash command.
 */
result: string | null,
/**
 * Why the event is refused.
 */
denial: string | null,
/**
 * When the view goes out of date by itself.
 */
refresh_after_ms: number | null,
/**
 * Kept by the mod for as long as it is loaded, and sent with the next request.
 */
memory: unknown, };

export type Effect = { "kind": "toast", "text": string } | { "kind": "log", "text": string } | { "kind": "notify", "text": string };

export type View = { rows: Array<Row>, };

export type Row = { segments: Array<Segment>,
/**
 * Too long a row goes on in the next line, and is not cut.
 */
wraps: boolean, };

export type Segment = { text: string, tone: Tone,
/**
 * The narrowest row that shows this segment.
 */
min_columns: number,
/**
 * Makes it a button, which sends the event `{"pressed": name}`.
 */
button: string | null, };

export type Tone = "text" | "heading" | "inactive" | "success" | "warning" | "error" | "alarm";
