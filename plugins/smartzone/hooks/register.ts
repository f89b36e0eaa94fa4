import type { CommandRunResult, EngineInterface, Register } from 'claude-code'

import type { Link } from './link'
import { createLink, keepFresh, refreshAfter, refreshAsContextGrows, send } from './link'
import type { ModEvent } from './protocol'

/** After /clear, the session's new id is in place a moment after it is announced. */
const SETTLE_MS = 50
/** A recovery reads a whole transcript. */
const TIMEOUT_MS = 60_000
/** A long turn can pass the threshold with no prompt to bring the warning. */
const LOOK_EVERY_MS = 500

async function answer($: EngineInterface, link: Link, event: ModEvent): Promise<CommandRunResult> {
  const { result } = await send($, link, event)
  return { text: result ?? '', isTextDisplayOnly: true }
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options, { timeoutMs: TIMEOUT_MS })
  const midTurn = createLink(options, { isQuick: true })
  let window = 0

  on('session.start', ($, e, next) => {
    keepFresh($, link, async () => {
      window = (await $.session.usage()).context.window
      return { window }
    })
    midTurn.refreshEvent = async () => ({ grown: (await $.session.usage()).context.tokens ?? 0 })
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

  refreshAsContextGrows(on, midTurn, LOOK_EVERY_MS)

  // Only a skill can have a colon in its name. Answering for the skill spares a model request.
  on('command.run', { command: 'smartzone:recover' }, $ => answer($, link, 'recover'))
  on('command.run', { command: 'smartzone:pick-up' }, $ => answer($, link, 'pick_up'))
  on('command.run', { command: 'smartzone:dismiss' }, $ => answer($, link, 'dismiss'))
}
