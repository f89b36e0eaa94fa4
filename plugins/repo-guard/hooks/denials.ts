// A denial's reason is written for the model, and Claude Code shows it as a "hook error", cut off.
// The hook gives the person a line of their own, so the reason is left to ctrl+o.

import type { Register, ToolGroupCall } from 'claude-code'

import { draw, rowOf } from './draw'
import type { Row } from './protocol'

const DENIAL = /^(Error: )?PreToolUse:\S+ hook error: repo-guard: .* Nothing was run\./
const ANY_WIDTH = Number.POSITIVE_INFINITY

function isDenied({ isErrored, output }: { isErrored: boolean; output?: unknown }): boolean {
  return isErrored && typeof output === 'string' && DENIAL.test(output)
}

function dimRow(text: string): Row {
  return rowOf(`  ${text.replace(/\p{C}+/gu, ' ')}`, 'inactive', false)
}

function notRun({ tool, input }: ToolGroupCall): Row {
  const command = (input as { command?: unknown } | null)?.command
  return dimRow(`Not run: ${typeof command === 'string' ? command : tool}`)
}

export function quietenDenials(on: Parameters<Register>[0]): void {
  on('ui.render', { component: 'ToolResult' }, ($, e, next) => {
    if (e.props.isExpanded || !isDenied(e.props)) {
      return next(e)
    }
    return draw($, e, { rows: [dimRow('⎿  Not run')] }, ANY_WIDTH) ?? next(e)
  })

  on('ui.render', { component: 'ToolGroup' }, ($, e, next) => {
    const { calls, isExpanded } = e.props
    const rows = calls.filter(isDenied).map(notRun)
    const others = calls.filter(call => !isDenied(call))
    // Another call's progress or failure must stay in sight.
    const hasMoreToShow = others.some(call => call.isRunning || call.isErrored)
    if (isExpanded || rows.length === 0 || hasMoreToShow) {
      return next(e)
    }
    if (others.length > 0) {
      rows.unshift(dimRow(`Ran ${others.length} ${others.length === 1 ? 'call' : 'calls'}`))
    }
    return draw($, e, { rows }, ANY_WIDTH) ?? next(e)
  })
}
