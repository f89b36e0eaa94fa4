import type { EngineInterface, Register, Timer } from 'claude-code'

import type { Link } from './keel'
import { createLink, draw, send } from './keel'

/** Events come in bursts, and a compaction is announced just before it takes effect. */
const SETTLE_MS = 150
const WHY = 'usage-why'
/** A first reading of a long history takes a while. */
const WHY_TIMEOUT_MS = 120_000

type Band = {
  link: Link
  timer?: Timer
  /** The event that opened this conversation, which says whether a resumed cache is cold. */
  resumed?: unknown
}

async function refresh($: EngineInterface, band: Band, limitsMoved: boolean): Promise<void> {
  const { context, cost, rateLimits, promptCache } = await $.session.usage({ breakdown: 'summary' })
  const { tokens, window, breakdown } = context
  const { totalTokens, autoCompactThreshold, autocompactSource, model } = breakdown ?? {}
  const reply = await send($, band.link, {
    limits: { rateLimits, promptCache },
    limits_moved: limitsMoved,
    context: { tokens, window, totalTokens, autoCompactThreshold, autocompactSource, model },
    cost,
    resumed: band.resumed,
  })
  if (band.timer === undefined && reply.refresh_after_ms !== null) {
    refreshAfter($, band, reply.refresh_after_ms)
  }
}

function refreshAfter($: EngineInterface, band: Band, ms: number): void {
  band.timer?.cancel()
  band.timer = $.clock.after(ms, () => {
    band.timer = undefined
    return refresh($, band, false)
  })
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const band: Band = { link: createLink(options) }

  // Its own link, so that the band never waits for it.
  const why = createLink(options, WHY_TIMEOUT_MS)
  let isInteractive = false

  on('session.start', async ($, e, next) => {
    isInteractive = e.isInteractive
    refreshAfter($, band, 0)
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
    band.resumed = e
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('session.state', { status: 'idle' }, ($, e, next) => {
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('session.measure', async ($, e, next) => {
    if (e.changed.includes('rateLimits')) {
      // Awaited, so that `claude -p` shares its reading before it exits.
      await refresh($, band, true)
    }
    refreshAfter($, band, SETTLE_MS)
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const row = e.props.hasSurvey ? undefined : draw($, e, band.link.view, e.props.bodyColumns)
    return row ?? next(e)
  })
}
