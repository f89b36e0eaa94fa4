import type { Register } from 'claude-code'

import { createLink, send } from './link'

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  // The providers' keys are only for the MCP server.
  const entries = Object.entries(options).filter(([name]) => !/_(api_key|account_id)$/.test(name))
  const link = createLink(Object.fromEntries(entries))

  // No hook runs at an install or a change of options, and this is what answers those at once.
  on('session.start', ($, e, next) => {
    $.clock.after(0, () => send($, link, 'loaded'))
    return next(e)
  })
}
