import type { On, ProcessRunResult } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

const PINNED = {
  version: 1,
  view: { rows: [] },
  effects: [],
  result: 'Pinned as #1.',
  denial: null,
  refresh_after_ms: null,
  memory: null,
}

function answerWith(on: On, exitCode: number) {
  mock.clock(on)
  on('session.id', () => ({ value: 's' }))
  on('session.cwd', () => ({ value: '/app' }))
  on('fs.exists', () => ({ value: true }))
  on('process.hookEnv', () => ({ value: {} }))
  on('process.run', () => ({
    value: { exitCode, stdout: JSON.stringify(PINNED), stderr: 'broken' } as ProcessRunResult,
  }))
}

const ASK = { tool: 'mcp__needs-you__ask', text: 'Which?' } as const

test("the binary's answer is the tool's result", async ($, on) => {
  answerWith(on, 0)
  expect((await $.tool.call(ASK)).result).toBe('Pinned as #1.')
})

test('the model is told when nothing was pinned', async ($, on) => {
  answerWith(on, 1)
  expect((await $.tool.call(ASK)).deny).toBe('broken')
})
