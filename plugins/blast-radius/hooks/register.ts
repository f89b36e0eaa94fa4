import type { EngineInterface, Register, RenderElement, RenderInput } from 'claude-code'

import { draw, framedBelow, rowOf } from './draw'
import { createLink, keepFresh, send } from './link'
import type { Outcome, Row } from './protocol'

const PANE = 'blast-radius'
const SHELLS = ['Bash', 'Monitor'] as const
/** All that can be told of a command while the binary does not answer. */
const MAY_MATTER =
  /\brm\s+-\w*[rR]|-delete\b|\bgit\b.*\b(reset|checkout|restore|clean|stash|branch|push)\b|prod/
/** The binary follows no longer command, and cannot even take in a far longer one. */
const TEXT_LIMIT = 1 << 20
/** What a tall approval dialog and a frame take of the screen. */
const TAKEN_ROWS = 22

const DO_NOT_RUN = "Don't run it"
const RUN = 'Run it'
const ALWAYS = 'Run it, and always in this project'
const REFUSAL = 'The user did not let this run, because its loss could not be undone.'

type Preview = { rows: Row[]; headline: string }

/** What the binary answers to `check`. */
type Checked = { headline: string; question: string | null }

/** A call that the person must be asked about, unless a dialog shows it to them first. */
type Question = { text: string; command: string; preview: Preview }

type Previews = {
  /** The previews of the calls that wait for approval. */
  waiting: Map<string, Preview>
  /** Only a docked pane can be seen. The dialog hides one that sits above the prompt. */
  isDocked: boolean
  /** The conversation's width when a waiting call was last drawn. */
  columns?: number
}

function setDocked($: EngineInterface, previews: Previews, isDocked: boolean): void {
  if (previews.isDocked !== isDocked) {
    previews.isDocked = isDocked
    $.clock.after(0, () => $.ui.invalidate('ui.render'))
  }
}

async function dismiss($: EngineInterface, previews: Previews, call: string): Promise<void> {
  if (previews.waiting.delete(call) && previews.waiting.size === 0) {
    await $.ui.close({ id: PANE })
    previews.isDocked = false
  }
  $.ui.invalidate('ui.render')
}

async function show($: EngineInterface, previews: Previews, call: string, preview: Preview) {
  previews.waiting.set(call, preview)
  const { isPlaced } = await $.ui.open({ id: PANE, title: 'Blast radius' })
  $.ui.invalidate('ui.render')
  return isPlaced
}

/** Where nobody can be asked the command runs, and Esc refuses it. */
function answerTo($: EngineInterface, question: string): Promise<string> {
  const choices = { header: 'blast-radius', options: [DO_NOT_RUN, RUN, ALWAYS] }
  return $.ui
    .ask(question, choices)
    .catch(error => (/don't ask mode/.test(String(error)) ? RUN : DO_NOT_RUN))
}

/** The top of a tall preview scrolls away, so its gist and its banners are repeated next to the dialog. */
function fitted({ rows, headline }: Preview, room: number): Row[] {
  const banners = rows.filter(row => row.segments[0]?.tone === 'alarm')
  const fits = rows.length <= room || rows.length === banners.length
  return fits
    ? rows
    : [...rows, rowOf(' ', 'text', false), rowOf(headline, 'warning', true), ...banners]
}

function withPreviews(
  $: EngineInterface,
  e: RenderInput,
  previews: Previews,
  calls: string[],
  row: RenderElement,
): RenderElement {
  const room = (e.viewport?.rows ?? Infinity) - TAKEN_ROWS
  const rows = calls
    .flatMap(call => previews.waiting.get(call) ?? [])
    .flatMap(preview => fitted(preview, room))
  // A pane that loses its dock is not told. One that keeps it says so again when it is redrawn.
  if (rows.length > 0 && previews.columns !== e.viewport?.columns) {
    previews.columns = e.viewport?.columns
    setDocked($, previews, false)
  }
  const preview = previews.isDocked ? undefined : draw($, e, { rows }, Infinity)
  return preview === undefined ? row : framedBelow($, e, row, preview)
}

export const register: Register = (on, options) => {
  if (options.enabled === false) {
    return
  }
  // Every shell call waits for this binary, so it is worth holding open.
  const link = createLink(options, { isHeld: true })
  const previews: Previews = { waiting: new Map(), isDocked: false }
  const flagged = new Set<string>()
  const questions = new Map<string, Question>()
  let canDock = false
  let isInteractive = false

  on('session.start', ($, e, next) => {
    isInteractive = e.isInteractive
    keepFresh($, link, () => 'refresh')
    return next(e)
  })

  on('tool.check', { tool: SHELLS }, async ($, e, next) => {
    const verdict = await next(e)
    const call = e.tool_use_id
    const { command } = e.input as { command?: string }
    if (verdict.decision === 'deny' || call === undefined || command === undefined) {
      return verdict
    }
    const isAsked = verdict.decision === 'ask' && e.approver !== undefined
    const cwd = await $.session.cwd()
    const check = { call, command, cwd, is_asked: isAsked, can_ask: isInteractive }
    const reply = await send($, link, { check })
    const checked: Checked =
      reply.isStandIn || reply.result === null
        ? { headline: reply.result ?? '', question: null }
        : JSON.parse(reply.result)
    const isUnchecked = reply.isStandIn && (command.length > TEXT_LIMIT || MAY_MATTER.test(command))
    const wouldAsk = options.ask_on_loss === true || options.ask_on_production === true
    const reason =
      isUnchecked && wouldAsk ? `This could not be checked. ${reply.result}` : reply.denial
    const view = isUnchecked ? reply.view : reply.pane
    if (view !== null) {
      const preview = { rows: view.rows, headline: checked.headline }
      flagged.add(call)
      if (checked.question !== null) {
        questions.set(call, { text: checked.question, command, preview })
      }
      if (isAsked || reason !== null) {
        const isPlaced = await show($, previews, call, preview)
        // A subagent's call has no row of its own to show it in.
        if (!(isPlaced && canDock) && e.agentId !== undefined) {
          $.ui.log(checked.headline)
        }
      }
    }
    return reason === null ? verdict : { decision: 'ask', reason }
  })

  // A person who has seen the preview in Claude Code's own dialog is not asked a second time.
  on('classic.PermissionRequest', { tool_name: SHELLS }, async (_, e, next) => {
    const answered = await next(e)
    for (const [call, { command }] of questions) {
      if (
        answered.decision === undefined &&
        command === (e.tool_input as { command?: string }).command
      ) {
        questions.delete(call)
        break
      }
    }
    return answered
  })

  on('tool.run', { tool: SHELLS }, async ($, e, next) => {
    const question = questions.get(e.tool_use_id)
    if (question !== undefined) {
      await show($, previews, e.tool_use_id, question.preview)
      const answer = await answerTo($, question.text)
      if (answer === ALWAYS) {
        await send($, link, { allow: { call: e.tool_use_id } })
      } else if (answer !== RUN) {
        return { deny: answer === DO_NOT_RUN ? REFUSAL : `${REFUSAL} They said: ${answer}` }
      }
    }
    if (flagged.has(e.tool_use_id)) {
      await dismiss($, previews, e.tool_use_id)
      await send($, link, { start: { call: e.tool_use_id } })
    }
    return next(e)
  })

  on('tool.call', { tool: SHELLS }, async ($, e, next) => {
    let outcome: Outcome = { is_error: false, is_interrupted: true, is_in_background: false }
    try {
      const ended = await next(e)
      const result = (ended.result ?? {}) as { interrupted?: boolean; backgroundTaskId?: string }
      outcome = {
        is_error: ended.isError === true || ended.deny !== undefined,
        is_interrupted: result.interrupted === true || next.signal.aborted,
        is_in_background: result.backgroundTaskId !== undefined || e.tool !== 'Bash',
      }
      return ended
    } finally {
      questions.delete(e.tool_use_id)
      if (flagged.delete(e.tool_use_id)) {
        // A timer outlives a call that the person has interrupted.
        $.clock.after(0, async () => {
          await dismiss($, previews, e.tool_use_id)
          await send($, link, { end: { call: e.tool_use_id, outcome } })
        })
      }
    }
  })

  on('prompt.submit', ($, e, next) => {
    if (link.view.rows.length > 0) {
      $.clock.after(0, () => send($, link, 'prompt'))
    }
    return next(e)
  })

  on('ui.render', { component: 'Pane', requestId: 'blast-radius' }, ($, e, next) => {
    setDocked($, previews, e.props.placement !== 'inline')
    const rows = [...previews.waiting.values()].flatMap(preview => preview.rows)
    return draw($, e, { rows }, e.props.bodyColumns) ?? next(e)
  })

  // With no docked pane, the call's own row shows it.
  on('ui.render', { component: 'ToolUse' }, async ($, e, next) => {
    return withPreviews($, e, previews, [e.requestId], await next(e))
  })

  on('ui.render', { component: 'ToolGroup' }, async ($, e, next) => {
    const calls = e.props.isExpanded ? [] : e.props.calls.map(call => call.tool_use_id ?? '')
    return withPreviews($, e, previews, calls, await next(e))
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    canDock = e.viewport?.isFullscreen === true
    // A hook says that it is still installing, for all plugins at once.
    const isHidden = e.props.hasSurvey || link.memory === null
    const band = isHidden ? undefined : draw($, e, link.view, e.props.bodyColumns)
    return band ?? next(e)
  })
}
