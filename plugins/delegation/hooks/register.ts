import type { Register } from 'claude-code'

import { createLink, keepFresh, send } from './link'

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options)
  const edits = createLink(options, { isHeld: true, isQuick: true })
  const started = new Set<string>()

  on('session.start', async ($, e, next) => {
    await $.command.register({
      name: 'subagent-caps',
      description: 'See the caps on subagents, or lift them for a while',
      argumentHint: '[lift [minutes] | restore]',
    })
    keepFresh($, link, () => 'refresh')
    return next(e)
  })

  on('command.run', { command: 'subagent-caps' }, async ($, e) => {
    const reply = await send($, link, { command: e.args })
    return { text: reply.result ?? '' }
  })

  // The agent does not wait for this, and hears of a sweep with a later request.
  on('tool.call', { tool: ['Edit', 'Write', 'NotebookEdit'] }, async ($, e, next) => {
    const ended = await next(e)
    if (e.agentId === undefined && ended.deny === undefined && ended.isError !== true) {
      $.clock.after(0, async () => {
        const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()])
        await send($, edits, { after_edit: { session_id, cwd, tool_input: e } })
      })
    }
    return ended
  })

  // A workflow's agents never reach a PreToolUse hook.
  on('agent.spawn', async ($, e, next) => {
    const denial = e.workflow && (await send($, link, 'workflow_agent')).denial
    const result = denial ? { deny: denial } : await next(e)
    if (!e.workflow && result.deny === undefined) {
      started.add(e.tool_use_id)
    }
    return result
  })

  // No hook hears that a permission rule or the person refused a call.
  on('tool.call', { tool: 'Agent' }, async ($, e, next) => {
    const result = await next(e)
    if (!started.delete(e.tool_use_id)) {
      await send($, link, { never_started: { tool_use_id: e.tool_use_id } })
    }
    return result
  })
}
