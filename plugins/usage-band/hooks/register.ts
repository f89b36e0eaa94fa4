import type { Register } from 'claude-code'

import { createBand, measure, noteStart } from './band'
import { registerBudgets } from './budgets'
import { draw } from './draw'
import { createLink, keepFresh, refreshAfter, refreshAsContextGrows, send } from './link'

/** Events come in bursts, and a compaction is announced just before it takes effect. */
const SETTLE_MS = 150
/** While the agent works, the band is refreshed no more often than this. */
const MID_TURN_MS = 2_000
const WHY = 'usage-why'
/** A first reading of a long history takes a while. */
const WHY_TIMEOUT_MS = 120_000

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const band = createBand(options)
  registerBudgets(on, band)

  // The pane has a link of its own, so that the band never waits for it.
  const why = createLink(options, { timeoutMs: WHY_TIMEOUT_MS })
  let isInteractive = false

  on('session.start', async ($, e, next) => {
    isInteractive = e.isInteractive
    await noteStart($, band)
    keepFresh($, band, async () => ({ refresh: await measure($, band) }))
    await $.command.register({
      name: WHY,
      description: 'Show what used up your limit',
      argumentHint: '[5h|7d]',
    })
    await $.command.register({
      name: 'budget',
      description: 'Show or set where this session pauses',
      argumentHint: '[session 5|day 20|pause 85|off]',
      immediate: true,
    })
    return next(e)
  })

  on('command.run', { command: 'usage-why' }, async ($, e) => {
    const { result } = await send($, why, { why: e.args })
    const pane = {
      id: WHY,
      title: 'Where the quota went',
      focus: true,
      closeOnEscape: true,
    } as const
    const isShown =
      isInteractive && (await $.ui.open({ ...pane, rows: why.view.rows.length + 3 })).isPlaced
    return { text: isShown ? 'Esc closes the pane.' : (result ?? ''), isTextDisplayOnly: true }
  })

  on('ui.render', { component: 'Pane', requestId: 'usage-why' }, ($, e, next) => {
    return (
      draw($, e, why.view, e.props.bodyColumns, pressed => send($, why, { why: pressed })) ??
      next(e)
    )
  })

  // session.measure fires after neither /compact nor /clear, nor a change of model.
  on('classic.SessionStart', async ($, e, next) => {
    band.resumed = e
    await noteStart($, band)
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  // Nothing else would move the context's figure, or smartzone's level, during a long turn.
  refreshAsContextGrows(on, band, MID_TURN_MS)

  on('session.state', { status: 'idle' }, ($, e, next) => {
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('session.measure', async ($, e, next) => {
    const limitsMoved = e.changed.includes('rateLimits')
    if (limitsMoved || e.changed.includes('cost')) {
      // This is awaited, so that `claude -p` shares its reading and its cost before it exits.
      await send($, band, { refresh: await measure($, band, limitsMoved) })
    }
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const row = e.props.hasSurvey ? undefined : draw($, e, band.view, e.props.bodyColumns)
    return row ?? next(e)
  })
}
