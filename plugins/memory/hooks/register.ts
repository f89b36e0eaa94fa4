import type { Register } from 'claude-code'

import { createLink, send } from './link'

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  // No hook runs at an install or a change of options, and this is what answers those at once.
  on('session.start', ($, e, next) => {
    $.clock.after(0, () => send($, createLink(options), 'loaded'))
    return next(e)
  })
}
