// Holds a request or a prompt while the binary, and then the person, decide about it.

import type { EngineInterface, On, TurnStepChunk, TurnStepInput, TurnStepResult } from 'claude-code'

import type { Band } from './band'
import { measure } from './band'
import type { Answer } from './link'
import { createLink, send } from './link'
import type { Occasion } from './protocol'

const BUDGETS = ['pause_at', 'session_budget', 'daily_budget']
const SLEEP_MS = 20_000
const SLEEP_TIMEOUT_MS = 120_000
const UNCHECKED = 'Go on without budgets'

type Gate = {
  band: Band
  /** While this is false, no budget can be set, and a request waits for nothing. */
  mayPause: boolean
  /** The one question that is open. Every agent of the session waits for its answer. */
  question?: Promise<void>
  /** Each of these wakes an agent that is asleep. */
  sleepers: Array<() => void>
}

async function check($: EngineInterface, band: Band, occasion: Occasion): Promise<Answer> {
  return send($, band, { check: { measurement: await measure($, band), occasion } })
}

function choicesIn({ pane }: Answer): string[] {
  return pane?.rows.flatMap(row => row.segments.flatMap(({ button }) => button ?? [])) ?? []
}

/** The answer is empty if the question was dismissed, or if nobody can be asked. */
function ask($: EngineInterface, question: string, options: string[]): Promise<string> {
  return $.ui.ask(question, { header: 'usage-band', options }).catch(() => '')
}

function wakeAll(gate: Gate): void {
  for (const wake of gate.sleepers.splice(0)) {
    wake()
  }
}

/** The binary does the sleeping, because only the time that a process takes is free for a hook. */
async function sleep($: EngineInterface, gate: Gate, ms: number): Promise<void> {
  const link = createLink(gate.band.options, { timeoutMs: SLEEP_TIMEOUT_MS, isQuick: true })
  const woken = new Promise<void>(wake => gate.sleepers.push(wake))
  await Promise.race([woken, send($, link, { sleep: ms })])
}

async function putToPerson($: EngineInterface, gate: Gate, reply: Answer): Promise<void> {
  try {
    await check($, gate.band, { answer: await ask($, reply.denial ?? '', choicesIn(reply)) })
  } finally {
    gate.question = undefined
    wakeAll(gate)
  }
}

/** Returns why the turn stops, or null once the request may be sent. */
async function hold($: EngineInterface, gate: Gate, signal: AbortSignal): Promise<string | null> {
  while (gate.mayPause) {
    if (signal.aborted) {
      return ''
    }
    if (gate.question !== undefined) {
      await sleep($, gate, SLEEP_MS)
      continue
    }
    const reply = await check($, gate.band, 'request')
    if (reply.isStandIn) {
      const cause = `usage-band cannot check your budgets (${reply.result}).`
      if ((await ask($, `${cause} Go on?`, ['Stop', UNCHECKED])) !== UNCHECKED) {
        return cause
      }
      gate.mayPause = false
    } else if (reply.result !== null) {
      await sleep($, gate, reply.refresh_after_ms ?? SLEEP_MS)
    } else if (reply.pane === null) {
      return reply.denial
    } else if (gate.question === undefined) {
      gate.question = putToPerson($, gate, reply)
      await gate.question
    }
  }
  return null
}

/** Answers in the model's place, so that no request is sent. */
function* endTurn(step: TurnStepInput, text: string): Generator<TurnStepChunk, TurnStepResult> {
  yield { kind: 'text', index: 0, text }
  yield { kind: 'stop', stopReason: 'end_turn', usage: null }
  const { turnId, index } = step
  return { turnId, index, answer: text, toolUses: [], stopReason: 'end_turn', usage: null }
}

export function registerBudgets(on: On, band: Band): void {
  const gate: Gate = { band, mayPause: BUDGETS.some(name => band.options[name]), sleepers: [] }

  on('turn.step', async function* ($, e, next) {
    const text = gate.mayPause ? await hold($, gate, next.signal) : null
    if (text === null) {
      return yield* next(e)
    }
    return yield* endTurn(e, text)
  }).catch(async function* (_, e, next) {
    // Claude Code would send the request of a hook that fails or runs out of time.
    if (next.called || !gate.mayPause) {
      return yield* next(e)
    }
    const text = 'usage-band stopped this turn, since it could not check your budgets.'
    return yield* endTurn(e, text)
  })

  on('prompt.submit', async ($, e, next) => {
    const isThePersons = e.origin.kind === 'composer' || e.origin.kind === 'bridge'
    const isWatched = gate.mayPause || band.options.ask_before_rebuild
    if (!isWatched || !isThePersons || e.turnId !== undefined) {
      return next(e)
    }
    const reply = await check($, band, 'prompt')
    const choices = choicesIn(reply)
    const isSent = reply.denial === null || (await ask($, reply.denial, choices)) === choices.at(-1)
    return isSent ? next(e) : { drop: 'Nothing was sent.' }
  })

  on('command.run', { command: 'budget' }, async ($, e) => {
    gate.mayPause ||= e.args.trim() !== ''
    const { result } = await check($, band, { budget: e.args })
    wakeAll(gate)
    return { text: result ?? '', isTextDisplayOnly: true }
  })
}
