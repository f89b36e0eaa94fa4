// What the band reads from Claude Code.

import type { EngineInterface, PluginOptions } from 'claude-code'

import type { Link } from './link'
import { createLink } from './link'
import type { Measurement, Resumed, Start } from './protocol'

export type Band = Link & { resumed: Resumed; start: Start }

export function createBand(options: PluginOptions): Band {
  return { ...createLink(options), resumed: {}, start: { at_ms: 0, usd: 0 } }
}

/** A resumed conversation brings its cost along, and that was not spent now. */
export async function noteStart($: EngineInterface, band: Band): Promise<void> {
  const { cost } = await $.session.usage()
  band.start = { at_ms: await $.clock.now(), usd: cost?.usd ?? 0 }
}

export async function measure(
  $: EngineInterface,
  band: Band,
  limitsMoved = false,
): Promise<Measurement> {
  const folder = await $.session.cwd()
  const { context, cost, rateLimits, promptCache } = await $.session.usage({ breakdown: 'summary' })
  const { tokens, window, breakdown } = context
  const { totalTokens, autoCompactThreshold, autocompactSource, model } = breakdown ?? {}
  return {
    limits: { rateLimits, promptCache },
    limits_moved: limitsMoved,
    context: { tokens, window, totalTokens, autoCompactThreshold, autocompactSource, model },
    cost,
    resumed: band.resumed,
    start: band.start,
    folder,
  }
}
