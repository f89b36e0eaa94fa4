import type { Register } from 'claude-code'

import { createLink, send } from './link'

/** Long enough to hear how a switch went. Ending the binary does not end swappy. */
const TIMEOUT_MS = 20_000

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const link = createLink(options, { timeoutMs: TIMEOUT_MS })

  on('session.measure', async ($, e, next) => {
    if (e.changed.includes('rateLimits')) {
      const { rateLimits, promptCache } = await $.session.usage()
      // Claude Code hides this variable from the binary. Only its presence is passed on.
      const hasOwnToken = Boolean(await $.env.get('CLAUDE_CODE_OAUTH_TOKEN'))
      await send($, link, {
        limits_moved: { usage: { rateLimits, promptCache }, has_own_token: hasOwnToken },
      })
    }
    return next(e)
  })
}
