// The shell that every Keel mod shares. It sends events to the binary and acts on the replies.

import type { EngineInterface, On, PluginOptions, Timer } from 'claude-code'

import type { Binary } from './binary'
import { exchange } from './binary'
import { rowOf } from './draw'
import type { Effect, ModEvent, Reply, View } from './protocol'
import { PROTOCOL_VERSION } from './protocol'

const TOAST_MS = 8_000
const RETRY_SOON_MS = 1_000
/** A build takes minutes, and asking about it every second would slow it down. */
const RETRY_WHILE_BUILDING_MS = 4_000
const RETRY_LATER_MS = 60_000

/** When the binary does not answer, a stand-in is made here. Its view and its result say why. */
export type Answer = Reply & { isStandIn?: true }

export type Link = {
  options: PluginOptions
  binary: Binary
  view: View
  memory: unknown
  /** The last request. Each waits for the one before, because it needs that one's memory. */
  turn: Promise<unknown>
  timer?: Timer
  /** Makes the event that is sent when the timer runs out. */
  refreshEvent?: () => ModEvent | Promise<ModEvent>
  /** Makes the event that tells the binary how a copy to the clipboard went. */
  copiedEvent?: (text: string, failure: string | null) => ModEvent | Promise<ModEvent>
}

export function createLink(
  options: PluginOptions,
  { timeoutMs = 5_000, isHeld = false, isQuick = false } = {},
): Link {
  const binary = { timeoutMs, isHeld, isQuick, needsLauncher: false }
  return { options, binary, view: { rows: [] }, memory: null, turn: Promise.resolve() }
}

/** Sends this event soon, without holding up the session, and again whenever a reply asks for it. */
export function keepFresh($: EngineInterface, link: Link, event: Link['refreshEvent']): void {
  link.refreshEvent = event
  refreshAfter($, link, 0)
}

/** Sends the refresh event after this long, in place of any that was due. */
export function refreshAfter($: EngineInterface, link: Link, ms: number): void {
  link.timer?.cancel()
  link.timer = $.clock.after(ms, async () => {
    link.timer = undefined
    if (link.refreshEvent !== undefined) {
      await send($, link, await link.refreshEvent())
    }
  })
}

/** Sends an event, redraws, and carries out the reply's effects and its timer. */
export async function send($: EngineInterface, link: Link, event: ModEvent): Promise<Answer> {
  const hadRows = link.view.rows.length > 0
  const turn = link.turn.then(() => ask($, link, event))
  link.turn = turn
  const answer = await turn
  const hasToDraw = hadRows || answer.view.rows.length > 0 || answer.pane !== null
  if (hasToDraw && !link.binary.isQuick) {
    $.ui.invalidate('ui.render')
  }
  if (answer.refresh_after_ms !== null && link.refreshEvent && link.timer === undefined) {
    refreshAfter($, link, answer.refresh_after_ms)
  }
  for (const effect of answer.effects) {
    await carryOut($, link, effect)
  }
  return answer
}

/**
 * While the main agent works, looks at this interval whether its context has changed size, and if
 * so refreshes. A hook after each tool call would serve too, but the agent would wait for that.
 */
export function refreshAsContextGrows(on: On, link: Link, ms: number): void {
  let timer: Timer | undefined
  let lastTokens: number | undefined
  on('turn.start', ($, e, next) => {
    if (e.agentId === undefined) {
      timer ??= $.clock.every(ms, async () => {
        const { tokens } = (await $.session.usage()).context
        if (tokens !== lastTokens) {
          lastTokens = tokens
          refreshAfter($, link, 0)
        }
      })
    }
    return next(e)
  })
  on('turn.complete', (_, e, next) => {
    if (e.agentId === undefined) {
      timer?.cancel()
      timer = undefined
    }
    return next(e)
  })
}

async function ask($: EngineInterface, link: Link, event: ModEvent): Promise<Answer> {
  const request = { version: PROTOCOL_VERSION, options: link.options, memory: link.memory, event }
  const response = await exchange($, link.binary, JSON.stringify(request, asUnicode))
  let answer: Answer
  if ('answer' in response) {
    link.memory = response.answer.memory
    answer = response.answer.reply
  } else if ('fault' in response) {
    answer = standIn(response.fault, RETRY_LATER_MS)
  } else {
    const soon = response.cause.includes('from source') ? RETRY_WHILE_BUILDING_MS : RETRY_SOON_MS
    answer = standIn(response.cause, response.isLikelyToPass ? soon : RETRY_LATER_MS)
  }
  link.view = answer.view
  return answer
}

/** A JavaScript string may end in half an emoji, which Rust would refuse. */
function asUnicode(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\uFFFD') : value
}

function standIn(cause: string, retryMs: number): Answer {
  const text = cause.replace(/\p{Cc}/gu, '')
  return {
    view: { rows: [rowOf(text, 'inactive', false)] },
    pane: null,
    effects: [],
    result: text,
    denial: null,
    refresh_after_ms: retryMs,
    isStandIn: true,
  }
}

async function carryOut($: EngineInterface, link: Link, { kind, text }: Effect): Promise<void> {
  switch (kind) {
    case 'toast':
      $.ui.toast(text, { timeoutMs: TOAST_MS })
      break
    case 'log':
      $.ui.log(text)
      break
    case 'notify':
      $.ui.notify(text).catch(() => $.ui.toast(text))
      break
    case 'tell':
      await $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] } })
      break
    case 'fill': {
      const typed = await $.prompt.read()
      await $.prompt.fill({ text: typed.text === '' ? text : `\n${text}`, mode: 'append' })
      break
    }
    case 'copy': {
      const copy = await $.ui.copy({ text })
      if (link.copiedEvent !== undefined) {
        await send($, link, await link.copiedEvent(text, copy.isCopied ? null : copy.reason))
      }
      break
    }
    default:
      // The type checker fails here when Rust gains an effect that has no case above.
      kind satisfies never
  }
}
