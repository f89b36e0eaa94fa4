import type { Register } from 'claude-code'

import { createCommands, guardCommands, here } from './commands'
import { keepFresh } from './link'
import { COMMAND, offerUndo } from './pane'

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  const commands = createCommands(options)

  on('session.start', async ($, e, next) => {
    commands.isInteractive = e.isInteractive
    // This starts the first snapshot, while the person is still typing.
    keepFresh($, commands.link, () => here($, 'refresh'))
    await $.command.register(COMMAND)
    return next(e)
  })

  guardCommands(on, commands)
  offerUndo(on, options, commands)
}
