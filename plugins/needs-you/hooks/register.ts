import type { EngineInterface, Register, ToolSpec } from 'claude-code'

import type { Link, Reply } from './keel'
import { createLink, draw, send } from './keel'

const TOOLS: ToolSpec[] = [
  {
    name: 'ask',
    description:
      'Pin something that only the user can answer or do above their prompt, so that it is not lost in the scrollback. ' +
      'Use it whenever you leave them a question or a command to run, and say it in your reply as well. It does not wait.',
    inputSchema: {
      type: 'object',
      properties: {
        text: { type: 'string', description: 'One or two sentences that stand on their own' },
        command: { type: 'string', description: 'Exactly what they should run, if anything' },
        kind: {
          enum: ['question', 'run', 'shell', 'sql'],
          description: 'run: in this session, after a "!". shell: in another terminal',
        },
      },
      required: ['text'],
    },
  },
  { name: 'list', description: 'List the items that are pinned for the user.', isReadOnly: true },
  {
    name: 'resolve',
    description: 'Unpin an item once the user has answered it or it no longer matters.',
    inputSchema: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
  },
]

async function report($: EngineInterface, link: Link, event: object): Promise<Reply> {
  const reply = await send($, link, {
    session: await $.session.id(),
    cwd: await $.session.cwd(),
    ...event,
  })
  for (const { kind, text } of reply.effects) {
    if (kind === 'tell') {
      await $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] } })
    } else if (kind === 'copy') {
      const copy = await $.ui.copy({ text })
      await report($, link, { copied: text, copy_failure: copy.isCopied ? null : copy.reason })
    }
  }
  if (reply.refresh_after_ms !== null) {
    $.clock.after(reply.refresh_after_ms, () => report($, link, {}))
  }
  return reply
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options)

  on('session.start', async ($, e, next) => {
    await Promise.all(TOOLS.map(tool => $.tool.register({ ...tool, isDeferred: false })))
    $.clock.after(0, () => report($, link, {}))
    return next(e)
  })

  on('classic.SessionStart', async ($, e, next) => {
    await report($, link, { session: e.session_id, source: e.source })
    return next(e)
  })

  on('tool.call', { tool: /^mcp__needs-you__/ }, async ($, e) => {
    const reply = await report($, link, { tool: e.tool.split('__').at(-1), arguments: e })
    const denial = reply.denial ?? (reply.is_stand_in ? reply.result : null)
    return denial === null ? { result: reply.result } : { deny: denial }
  })

  // What was copied is shown until the next prompt.
  on('prompt.submit', ($, e, next) => {
    if (link.view.rows.length > 0) {
      $.clock.after(0, () => report($, link, {}))
    }
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const band = draw($, e, link.view, e.props.bodyColumns, pressed => report($, link, { pressed }))
    return band === undefined || e.props.hasSurvey ? next(e) : band
  })
}
