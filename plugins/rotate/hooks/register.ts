import type { Register } from 'claude-code'

import { createLink, send } from './keel'

/** Long enough for swappy, which must not be cut off in mid-switch. */
const TIMEOUT_MS = 20_000

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options, TIMEOUT_MS)

  on('session.measure', async ($, e, next) => {
    if (e.changed.includes('rateLimits')) {
      const { rateLimits, promptCache } = await $.session.usage()
      await send($, link, { rateLimits, promptCache })
    }
    return next(e)
  })
}
