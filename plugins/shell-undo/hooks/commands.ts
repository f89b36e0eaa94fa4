// Has a snapshot taken before each shell command, and another after it.

import type { EngineInterface, On, PluginOptions } from 'claude-code'

import type { Link } from './link'
import { createLink, send } from './link'
import type { Action, Call, ModEvent } from './protocol'

const SHELLS = ['Bash', 'Monitor'] as const
const EDITORS = ['Edit', 'Write', 'NotebookEdit'] as const
/** Copying what a command names may take a minute, after a wait for another session. */
const TIMEOUT_MS = 240_000
const RUN = 'Run it'
const REFUSAL = 'The user did not let this run, because shell-undo could not have undone it.'

/** A command whose end has not been reported yet. */
type Running = { ticket: string; task?: string }

export type Commands = {
  link: Link
  /** Judging a loss asks git, so it has a process of its own and holds up no snapshot. */
  judge: Link
  running: Map<string, Running>
  /** The calls from their announcement until their end has been reported. */
  followed: Set<string>
  /** Resolves once the snapshots after all ended commands have been taken. */
  settled: Promise<unknown>
  readOnly: Set<string>
  turn: string
  isInteractive: boolean
  hasChanged: boolean
  lastWarning: string | null
}

export async function here($: EngineInterface, action: Action): Promise<ModEvent> {
  const [root, cwd] = await Promise.all([$.session.root(), $.session.cwd()])
  return { root, cwd, action }
}

/** Returns the command's ticket, null if it goes unprotected, or false if it must not run. */
async function prepare(
  $: EngineInterface,
  commands: Commands,
  call: Omit<Call, 'followed'>,
): Promise<string | null | false> {
  await commands.settled
  const place = await here($, 'refresh')
  commands.followed.add(call.origin.call)
  const action = { before: { ...call, followed: [...commands.followed] } }
  const reply = await send($, commands.link, { ...place, action })
  if (reply.isStandIn || reply.result === null) {
    commands.followed.delete(call.origin.call)
  }
  if (reply.isStandIn) {
    if (reply.result !== commands.lastWarning) {
      $.ui.log(`commands cannot be undone for now. ${reply.result}`)
    }
    commands.lastWarning = reply.result
    return null
  }
  commands.lastWarning = null
  if (reply.denial === null) {
    return reply.result
  }
  const choices = { header: 'shell-undo', options: ["Don't run it", RUN] }
  const choice = await $.ui.ask(reply.denial, choices).catch(asNobodyOrRefusal)
  return choice === RUN && prepare($, commands, { ...call, may_ask: false })
}

function asNobodyOrRefusal(error: unknown): string {
  return /don't ask mode/.test(String(error)) ? RUN : ''
}

/** The agent does not wait for this. A timer outlives a call that the person has interrupted. */
function finish($: EngineInterface, commands: Commands, call: string): void {
  const ticket = commands.running.get(call)?.ticket
  if (ticket === undefined) {
    return
  }
  commands.running.delete(call)
  commands.hasChanged = true
  const taken = new Promise(resolve => {
    $.clock.after(0, async () => {
      const after = here($, { after: ticket }).then(event => send($, commands.link, event))
      resolve(after.catch(() => undefined))
      const reply = await after.finally(() => commands.followed.delete(call))
      if (!reply.isStandIn && reply.result !== null && commands.isInteractive) {
        await send($, commands.judge, await here($, { judge: ticket }))
      }
    })
  })
  commands.settled = Promise.all([commands.settled, taken])
}

function finishTasks($: EngineInterface, commands: Commands, hasEnded: (task: string) => boolean) {
  for (const [call, { task }] of commands.running) {
    if (task !== undefined && hasEnded(task)) {
      finish($, commands, call)
    }
  }
}

export function createCommands(options: PluginOptions): Commands {
  return {
    // The binary is held open so that it can watch the project between commands.
    link: createLink(options, { timeoutMs: TIMEOUT_MS, isHeld: true }),
    judge: createLink(options, { timeoutMs: TIMEOUT_MS }),
    running: new Map(),
    followed: new Set(),
    settled: Promise.resolve(),
    readOnly: new Set(),
    turn: '',
    isInteractive: false,
    hasChanged: false,
    lastWarning: null,
  }
}

export function guardCommands(on: On, commands: Commands): void {
  on('turn.start', (_, e, next) => {
    if (e.agentId === undefined) {
      commands.turn = e.turnId
    }
    return next(e)
  })

  // Claude Code has already told which commands only read, so those need not wait for the binary.
  on('tool.check', { tool: 'Bash', isReadOnly: true }, (_, e, next) => {
    commands.readOnly.add(e.tool_use_id ?? '')
    return next(e)
  })

  on('tool.run', { tool: SHELLS }, async ($, e, next) => {
    const { command, run_in_background } = e as { command?: string; run_in_background?: boolean }
    const call = e.tool_use_id
    if (commands.readOnly.delete(call) || command === undefined) {
      return next(e)
    }
    const origin = {
      session: await $.session.id(),
      turn: commands.turn,
      agent: e.agentId ?? '',
      call,
    }
    const is_in_background = run_in_background === true || e.tool === 'Monitor'
    const may_ask = commands.isInteractive
    const ticket = await prepare($, commands, { command, origin, is_in_background, may_ask })
    if (ticket === false) {
      return { deny: REFUSAL }
    }
    if (ticket === null) {
      return next(e)
    }
    const running: Running = { ticket }
    commands.running.set(call, running)
    try {
      const ended = await next(e)
      const result = (ended.result ?? {}) as { backgroundTaskId?: string; taskId?: string }
      running.task = result.backgroundTaskId ?? result.taskId
      if (running.task !== undefined && !is_in_background) {
        await send($, commands.link, await here($, { detached: ticket }))
      }
      return ended
    } finally {
      if (running.task === undefined) {
        finish($, commands, call)
      }
    }
  })

  // An edit must not be taken for the work of the command before it, or of one that still runs.
  on('tool.run', { tool: EDITORS }, async ($, e, next) => {
    await commands.settled
    const { file_path, notebook_path } = e as { file_path?: string; notebook_path?: string }
    const edit = file_path ?? notebook_path ?? ''
    $.clock.after(0, async () => send($, commands.link, await here($, { edit })))
    return next(e)
  })

  on('tool.run', { tool: 'TaskStop' }, async ($, e, next) => {
    const stopped = await next(e)
    finishTasks($, commands, task => task === (e.task_id ?? e.shell_id))
    return stopped
  })

  on('prompt.submit', ($, e, next) => {
    if (e.text.includes('<status>')) {
      finishTasks($, commands, task => e.text.includes(`<task-id>${task}<`))
    }
    return next(e)
  })

  on('classic.Stop', ($, e, next) => {
    const live = e.background_tasks?.filter(task => task.status === 'running')
    finishTasks($, commands, task => live !== undefined && !live.some(({ id }) => id === task))
    return next(e)
  })

  on('turn.complete', async ($, e, next) => {
    if (e.agentId === undefined && commands.hasChanged) {
      commands.hasChanged = false
      // This is awaited, so that `claude -p` records its last command before it exits.
      await commands.settled
      if (commands.isInteractive) {
        $.clock.after(0, async () => send($, commands.link, await here($, 'review')))
      }
    }
    return next(e)
  })
}
