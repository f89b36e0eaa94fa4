// Generated from the host crate's types.

export const PROTOCOL_VERSION = 1

export type Reply = { version: number, view: View,
/**
 * What a pane shows about this event alone.
 */
pane: View | null, effects: Array<Effect>,
/**
 * The answer to a slash command or a tool call.
 */
result: string | null,
/**
 * Why the event is refused, or put to the person.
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

export type Effect = { "kind": "toast", "text": string } | { "kind": "log", "text": string } | { "kind": "notify", "text": string } | { "kind": "copy", "text": string } | { "kind": "tell", "text": string };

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
 * Makes it a button. A press sends this name back.
 */
button: string | null, };

export type Tone = "text" | "heading" | "inactive" | "success" | "warning" | "error" | "alarm";
