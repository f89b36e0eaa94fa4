import type { EngineInterface, Register } from 'claude-code'

import { draw } from './draw'
import { createLink, keepFresh, refreshAfter, send } from './link'
import type { ModEvent, Resumed } from './protocol'

/** Events come in bursts, and a compaction is announced just before it takes effect. */
const SETTLE_MS = 150
const WHY = 'usage-why'
/** A first reading of a long history takes a while. */
const WHY_TIMEOUT_MS = 120_000

async function measure(
  $: EngineInterface,
  resumed: Resumed,
  limitsMoved: boolean,
): Promise<ModEvent> {
  const { context, cost, rateLimits, promptCache } = await $.session.usage({ breakdown: 'summary' })
  const { tokens, window, breakdown } = context
  const { totalTokens, autoCompactThreshold, autocompactSource, model } = breakdown ?? {}
  return {
    refresh: {
      limits: { rateLimits, promptCache },
      limits_moved: limitsMoved,
      context: { tokens, window, totalTokens, autoCompactThreshold, autocompactSource, model },
      cost,
      resumed,
    },
  }
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const band = createLink(options)
  let resumed: Resumed = {}

  // The pane has a link of its own, so that the band never waits for it.
  const why = createLink(options, { timeoutMs: WHY_TIMEOUT_MS })
  let isInteractive = false

  on('session.start', async ($, e, next) => {
    isInteractive = e.isInteractive
    keepFresh($, band, () => measure($, resumed, false))
    await $.command.register({
      name: WHY,
      description: 'Show what used up your limit',
      argumentHint: '[5h|7d]',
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
  on('classic.SessionStart', ($, e, next) => {
    resumed = e
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  // smartzone can warn in mid-turn, when nothing else would bring the band up to its level.
  on('classic.PostToolBatch', async ($, e, next) => {
    const result = await next(e)
    if (result.additionalContext?.length) {
      refreshAfter($, band, SETTLE_MS)
    }
    return result
  })

  on('session.state', { status: 'idle' }, ($, e, next) => {
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('session.measure', async ($, e, next) => {
    if (e.changed.includes('rateLimits')) {
      // This is awaited, so that `claude -p` shares its reading before it exits.
      await send($, band, await measure($, resumed, true))
    }
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const row = e.props.hasSurvey ? undefined : draw($, e, band.view, e.props.bodyColumns)
    return row ?? next(e)
  })
}
