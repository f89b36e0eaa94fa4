import type { EngineInterface, Register, ToolSpec } from 'claude-code'

import { draw } from './draw'
import { createLink, keepFresh, refreshAfter, send } from './link'
import type { Action, ModEvent } from './protocol'

/** One item takes up to this many rows. Several could hide usage-band's, so that goes first. */
const ROWS_OF_ONE_ITEM = 3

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

async function inThisSession($: EngineInterface, action: Action): Promise<ModEvent> {
  return { session: await $.session.id(), cwd: await $.session.cwd(), action }
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options)

  on('session.start', async ($, e, next) => {
    await Promise.all(TOOLS.map(tool => $.tool.register({ ...tool, isDeferred: false })))
    link.copiedEvent = (text, failure) => inThisSession($, { copied: { text, failure } })
    keepFresh($, link, () => inThisSession($, 'refresh'))
    return next(e)
  })

  on('classic.SessionStart', async ($, e, next) => {
    const action = { begin: { source: e.source } }
    await send($, link, { session: e.session_id, cwd: await $.session.cwd(), action })
    return next(e)
  })

  on('tool.call', { tool: /^mcp__needs-you__/ }, async ($, e) => {
    const name = e.tool.split('__').at(-1) ?? ''
    const reply = await send($, link, await inThisSession($, { use_tool: { name, arguments: e } }))
    const denial = reply.isStandIn ? reply.result : reply.denial
    return denial === null ? { result: reply.result } : { deny: denial }
  })

  // What was copied is shown until the next prompt.
  on('prompt.submit', ($, e, next) => {
    if (link.view.rows.length > 0) {
      refreshAfter($, link, 0)
    }
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const onPress = async (press: string) => send($, link, await inThisSession($, { press }))
    const band = draw($, e, link.view, e.props.bodyColumns, onPress)
    return band === undefined || e.props.hasSurvey ? next(e) : band
  })

  // A short terminal hides the last rows of all the bands together, so what is waiting goes first.
  on('ui.render', { component: 'AbovePromptList' }, ($, e, next) => {
    const isTall = link.view.rows.length > ROWS_OF_ONE_ITEM
    const first = isTall ? ['usage-band', $.plugin.name] : [$.plugin.name]
    const rows = [
      ...first.flatMap(plugin => e.props.rows.filter(row => row.plugin === plugin)),
      ...e.props.rows.filter(row => !first.includes(row.plugin)),
    ]
    return next({ ...e, props: { ...e.props, rows } })
  })
}
