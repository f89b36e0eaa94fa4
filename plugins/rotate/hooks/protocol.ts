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

export type Effect = { "kind": "toast", "text": string } | { "kind": "log", "text": string };

export type View = { rows: Array<Row>, };

export type Row = { segments: Array<Segment>, };

export type Segment = { text: string, tone: Tone,
/**
 * The narrowest row that shows this segment.
 */
min_columns: number, };

export type Tone = "text" | "inactive" | "success" | "warning" | "error";
