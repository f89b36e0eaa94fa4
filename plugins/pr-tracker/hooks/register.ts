import type { EngineInterface, Register } from 'claude-code'

import { draw } from './draw'
import type { Link } from './link'
import { createLink, keepFresh, refreshAfter, send } from './link'
import type { Action, ModEvent } from './protocol'

/** `/pr-tracker add` waits for gh. */
const TIMEOUT_MS = 30_000
const TOOLS = /^(Bash|PowerShell|mcp__.*(pull_request|push_files).*)$/
// These two only spare a process for the calls that cannot matter. The binary judges the rest.
const MAY_HAVE_OPENED = /\/pull\/\d/
const MAY_HAVE_CHANGED = /\b(push|gh)\b|^mcp__(?!.*(get|list|search|read))/

async function inThisSession($: EngineInterface, action: Action): Promise<ModEvent> {
  return { session: await $.session.id(), cwd: await $.session.cwd(), action }
}

/** Any event may start a reading, so its reply sets the timer anew. Returns the reply's result. */
async function report($: EngineInterface, link: Link, event: ModEvent): Promise<string> {
  const { result, refresh_after_ms } = await send($, link, event)
  if (refresh_after_ms !== null) {
    refreshAfter($, link, refresh_after_ms)
  }
  return result ?? ''
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options, { timeoutMs: TIMEOUT_MS })

  on('session.start', async ($, e, next) => {
    await $.command.register({
      name: 'pr-tracker',
      description: "List, add or dismiss this session's pull requests",
      argumentHint: '[add URL|NUMBER, dismiss NUMBER, refresh]',
      immediate: true,
    })
    keepFresh($, link, () => inThisSession($, 'refresh'))
    return next(e)
  })

  on('classic.SessionStart', async ($, e, next) => {
    if (e.source !== 'startup') {
      const action = { begin: { source: e.source } }
      await report($, link, { session: e.session_id, cwd: await $.session.cwd(), action })
    }
    return next(e)
  })

  on('tool.call', { tool: TOOLS }, async ($, e, next) => {
    const result = await next(e)
    const command = 'command' in e && typeof e.command === 'string' ? e.command : ''
    const output = result.text ?? ''
    const isFollowing = link.view.rows.length > 0
    if (MAY_HAVE_OPENED.test(output) || (isFollowing && MAY_HAVE_CHANGED.test(command || e.tool))) {
      await report($, link, await inThisSession($, { used: { tool: e.tool, command, output } }))
    }
    return result
  })

  on('command.run', { command: 'pr-tracker' }, async ($, e) => {
    const text = await report($, link, await inThisSession($, { command: e.args }))
    return { text, isTextDisplayOnly: true }
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const onPress = async (press: string) => send($, link, await inThisSession($, { press }))
    const band = draw($, e, link.view, e.props.bodyColumns, onPress)
    return band === undefined || e.props.hasSurvey ? next(e) : band
  })
}
