import type { CommandRunResult, EngineInterface, Register } from 'claude-code'

import type { Link } from './link'
import { advise, createLink, keepFresh, refreshAfter, send } from './link'
import type { ModEvent } from './protocol'

/** After /clear, the session's new id is in place a moment after it is announced. */
const SETTLE_MS = 50
/** A recovery reads a whole transcript. */
const TIMEOUT_MS = 60_000

async function answer($: EngineInterface, link: Link, event: ModEvent): Promise<CommandRunResult> {
  const { result } = await send($, link, event)
  return { text: result ?? '', isTextDisplayOnly: true }
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options, { timeoutMs: TIMEOUT_MS })
  const toolCalls = createLink(options, { isHeld: true, isQuick: true })
  let window = 0

  on('session.start', ($, e, next) => {
    keepFresh($, link, async () => {
      window = (await $.session.usage()).context.window
      return { window }
    })
    return next(e)
  })

  on('classic.SessionStart', ($, e, next) => {
    if (e.source !== 'startup') {
      refreshAfter($, link, SETTLE_MS)
    }
    return next(e)
  })

  // A change of model can change the window.
  on('session.measure', async ($, e, next) => {
    if (e.context.window !== window) {
      window = e.context.window
      await send($, link, { window })
    }
    return next(e)
  })

  // A subagent has a context of its own, which the person cannot clear.
  on('classic.PostToolBatch', async ($, e, next) => {
    const tokens = e.agent_id === undefined ? (await $.session.usage()).context.tokens : undefined
    if (tokens === undefined) {
      return next(e)
    }
    return advise($, toolCalls, { after_tools: { session: e.session_id, tokens } }, next(e))
  })

  // Only a skill can have a colon in its name. Answering for the skill spares a model request.
  on('command.run', { command: 'smartzone:recover' }, $ => answer($, link, 'recover'))
  on('command.run', { command: 'smartzone:pick-up' }, $ => answer($, link, 'pick_up'))
  on('command.run', { command: 'smartzone:dismiss' }, $ => answer($, link, 'dismiss'))
}
