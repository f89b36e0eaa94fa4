import type { EngineInterface, Register, ToolCallResult } from 'claude-code'

import type { Answer, Link } from './link'
import { createLink, send } from './link'
import { conversationOf, work } from './model'

/** A person typed the prompts that come from these. */
const TYPED = ['composer', 'bridge', 'sdk', 'slack-ping']
/** Of a longer prompt or command, only the start is looked at. */
const TEXT_LIMIT = 32_000
/** A large store is indexed, or its repository's history read, within this time. */
const SLOW_WORK_MS = 30_000
/** The agent waits no longer for a reminder. */
const ACTION_MS = 3_000

type Background = {
  link: Link
  isInteractive: boolean
  /** Aborting this ends the calls for the prompts of the turn that is running. */
  turn: AbortController
  /** It is set while cues are being written. */
  cues?: AbortController
}

function endTurn(background: Background): void {
  background.turn.abort()
  background.turn = new AbortController()
}

function withReminder(ended: ToolCallResult, reply: Answer): ToolCallResult {
  if (ended.deny !== undefined || reply.isStandIn || reply.result === null) {
    return ended
  }
  return { ...ended, context: [...(ended.context ?? []), reply.result] }
}

async function writeCues($: EngineInterface, background: Background): Promise<void> {
  if (!background.isInteractive || background.cues !== undefined) {
    return
  }
  const cues = new AbortController()
  background.cues = cues
  try {
    let goesOn = true
    while (goesOn) {
      const { rateLimits } = await $.session.usage()
      goesOn = await work($, background.link, { idle: { usage: { rateLimits } } }, cues.signal)
    }
  } finally {
    background.cues = undefined
  }
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  // Every shell call and edit is shown to the binary, so one is held open for those alone.
  const actions = createLink(options, { isHeld: true, isQuick: true, timeoutMs: ACTION_MS })
  const background: Background = {
    link: createLink(options, { isQuick: true, timeoutMs: SLOW_WORK_MS }),
    isInteractive: false,
    turn: new AbortController(),
  }

  // No hook runs at an install or a change of options, and this is what answers those at once.
  on('session.start', ($, e, next) => {
    background.isInteractive = e.isInteractive
    $.clock.after(0, async () => {
      const conversation = await conversationOf($)
      const happening = { loaded: { is_interactive: e.isInteractive } }
      await send($, background.link, { conversation, happening })
      if (e.isInteractive) {
        const surveyor = createLink(options, { isQuick: true, timeoutMs: SLOW_WORK_MS })
        await Promise.all([
          send($, surveyor, { conversation, happening: 'survey' }),
          writeCues($, background),
        ])
      }
    })
    return next(e)
  })

  on('prompt.submit', async ($, e, next) => {
    const { signal } = background.turn
    // What comes back has been through the other plugins, which may have hidden secrets in it.
    const submitted = await next(e)
    const isTyped = TYPED.includes(e.origin.kind) && !e.isMeta && e.command === undefined
    if (isTyped && options.use_model !== false && submitted.text !== undefined) {
      const text = submitted.text.slice(0, TEXT_LIMIT)
      $.clock.after(0, async () => {
        const { rateLimits } = await $.session.usage()
        await work($, background.link, { prompt: { text, usage: { rateLimits } } }, signal)
      })
    }
    return submitted
  })

  // A call that is still open would keep `claude -p` from ending.
  on('turn.complete', ($, e, next) => {
    if (e.agentId === undefined) {
      endTurn(background)
      if (options.use_model !== false) {
        $.clock.after(0, () => writeCues($, background))
      }
    }
    return next(e)
  })

  on('session.end', (_, e, next) => {
    endTurn(background)
    background.cues?.abort()
    return next(e)
  })

  on('prompt.attachment', { type: 'relevant_memories' }, ($, e, next) => {
    endTurn(background)
    $.clock.after(0, async () => {
      await send($, background.link, {
        conversation: await conversationOf($),
        happening: 'own_recall',
      })
    })
    return next(e)
  })

  on('tool.call', { tool: ['Edit', 'Write', 'NotebookEdit'] }, async ($, e, next) => {
    const [ended, conversation] = await Promise.all([next(e), conversationOf($, e.agentId)])
    if (ended.deny !== undefined || ended.isError === true) {
      return ended
    }
    const { file_path, notebook_path } = e as { file_path?: string; notebook_path?: string }
    const happening = { edit: file_path ?? notebook_path ?? '' }
    return withReminder(ended, await send($, actions, { conversation, happening }))
  })

  // The binary works while the command runs, and the reminder comes with its result.
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    const happening = { command: String(e.command).slice(0, TEXT_LIMIT) }
    const reminder = conversationOf($, e.agentId).then(conversation =>
      send($, actions, { conversation, happening }),
    )
    const [ended, reply] = await Promise.all([next(e), reminder])
    return withReminder(ended, reply)
  })
}
