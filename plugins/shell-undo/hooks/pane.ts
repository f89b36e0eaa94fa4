// `/shell-undo`, and the offer to undo the commands that `/rewind` goes back past.

import type { CommandSpec, EngineInterface, On, PluginOptions, SessionMessage } from 'claude-code'

import type { Commands } from './commands'
import { here } from './commands'
import { draw } from './draw'
import type { Answer, Link } from './link'
import { createLink, send } from './link'
import type { Action, Dropped } from './protocol'

export const COMMAND: CommandSpec = {
  name: 'shell-undo',
  description: 'Undo what a shell command did to your files',
  argumentHint: '[undo|turn|redo]',
  immediate: true,
}

const PANE = 'shell-undo'
/** This is the most that Claude Code allows, and a restore may be of gigabytes. */
const TIMEOUT_MS = 600_000
const MIN_PANE_ROWS = 16
const UNDO = 'Undo'

type Pane = { link: Link; commands: Commands; isBusy: boolean }

async function ask($: EngineInterface, pane: Pane, action: Action): Promise<Answer> {
  await pane.commands.settled
  return send($, pane.link, await here($, action))
}

/** A second press on a page that is about to be replaced would undo something else. */
async function press($: EngineInterface, pane: Pane, button: string): Promise<void> {
  if (!pane.isBusy) {
    pane.isBusy = true
    await ask($, pane, { press: button }).finally(() => {
      pane.isBusy = false
    })
  }
}

async function droppedBy(
  $: EngineInterface,
  session: string,
  kept: readonly SessionMessage[],
): Promise<Dropped> {
  const rows = await $.session.messages({ id: session })
  const handles = new Set(kept.map(row => row.handle))
  const dropped = 'deny' in rows ? [] : rows.filter(row => !handles.has(row.handle))
  const uses = dropped.flatMap(row => row.toolUses)
  const agents = uses.flatMap(use => use.agentId ?? [])
  return { session, calls: uses.map(use => use.tool_use_id), agents }
}

async function wantsUndo($: EngineInterface, pane: Pane, dropped: Dropped): Promise<boolean> {
  const { denial: question } = await ask($, pane, { rewound: dropped })
  const choices = { header: 'shell-undo', options: [UNDO, 'Keep the files as they are'] }
  return question !== null && (await $.ui.ask(question, choices).catch(() => '')) === UNDO
}

export function offerUndo(on: On, options: PluginOptions, commands: Commands): void {
  const link = createLink(options, { timeoutMs: TIMEOUT_MS })
  const pane: Pane = { link, commands, isBusy: false }

  on('command.run', { command: 'shell-undo' }, async ($, e) => {
    const { result } = await ask($, pane, { slash: e.args })
    const rows = Math.max(MIN_PANE_ROWS, link.view.rows.length + 3)
    const place = { id: PANE, title: 'Shell undo', focus: true, closeOnEscape: true, rows } as const
    const wantsPane = commands.isInteractive && e.args.trim() === '' && link.view.rows.length > 1
    const isShown = wantsPane && (await $.ui.open(place)).isPlaced
    const text = isShown ? 'Tab moves, Enter presses and Esc closes the pane.' : (result ?? '')
    return { text, isTextDisplayOnly: true }
  })

  on('ui.render', { component: 'Pane', requestId: 'shell-undo' }, ($, e, next) => {
    return draw($, e, link.view, e.props.bodyColumns, button => press($, pane, button)) ?? next(e)
  })

  on('session.load', async ($, e, next) => {
    if (e.id === undefined || e.messages === undefined) {
      return next(e)
    }
    const dropped = await droppedBy($, e.id, e.messages)
    // Afterwards the old prompt is back in the editor, and Enter would send it and not answer.
    const isWanted = dropped.calls.length > 0 && (await wantsUndo($, pane, dropped))
    const loaded = await next(e)
    if (isWanted && loaded.skip === undefined) {
      $.ui.log((await ask($, pane, { undo_rewound: dropped })).result ?? '')
    }
    return loaded
  })
}
