// Generated from the plugin's and the host crate's types.

export const PROTOCOL_VERSION = 2

export type Effect = { "kind": "toast", "text": string } | { "kind": "log", "text": string } | { "kind": "notify", "text": string } | { "kind": "copy", "text": string } | { "kind": "fill", "text": string } | { "kind": "tell", "text": string };

export type ModEvent = { "window": number } | { "grown": number } | "recover" | "pick_up" | "dismiss";

export type Reply = {
/**
 * What the mod shows from now on.
 */
view: View,
/**
 * What a pane shows about this event alone.
 */
pane: View | null,
/**
 * The shell carries these out, once each.
 */
effects: Array<Effect>,
/**
 * The answer to a slash command or a tool call.
 */
result: string | null,
/**
 * Why the event is refused, or put to the person.
 */
denial: string | null,
/**
 * When the view goes out of date by itself. The shell then sends the mod's refresh event.
 */
refresh_after_ms: number | null, };

export type Response = { "answer": {
/**
 * Its answer.
 */
reply: Reply,
/**
 * The shell keeps this while the mod is loaded, and sends it with the next request.
 */
memory: unknown, } } | { "fault": string };

export type Row = {
/**
 * The pieces of the row, from left to right.
 */
segments: Array<Segment>,
/**
 * Whether a row that is too long goes on in the next line. Otherwise it is cut.
 */
wraps: boolean, };

export type Segment = {
/**
 * The text, which is a button's label if there is a button.
 */
text: string,
/**
 * How the text looks.
 */
tone: Tone,
/**
 * The narrowest row that shows this segment.
 */
min_columns: number,
/**
 * A name here makes the segment a button. A press sends the name back.
 */
button: string | null,
/**
 * A URL here makes the segment a link.
 */
link?: string, };

export type Tone = "text" | "heading" | "inactive" | "success" | "warning" | "error" | "alarm";

export type View = {
/**
 * The rows, from the top down.
 */
rows: Array<Row>, };
