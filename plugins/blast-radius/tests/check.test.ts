import type { On, ProcessRunResult } from 'claude-code'
import { expect, test } from 'claude-code/testing'

const QUIET = {
  version: 1,
  view: { rows: [] },
  pane: null,
  effects: [],
  result: null,
  denial: null,
  memory: null,
}

function answerWith(on: On, exitCode: number, reply: object) {
  on('session.cwd', () => ({ value: '/app' }))
  on('fs.exists', () => ({ value: true }))
  on('process.hookEnv', () => ({ value: {} }))
  on('process.run', () => ({
    value: { exitCode, stdout: JSON.stringify(reply), stderr: 'broken' } as ProcessRunResult,
  }))
  on('ui.open', () => ({ value: { isPlaced: true } }))
  on('tool.check', () => ({ decision: 'allow' }))
}

const call = (command: string) => ({ tool: 'Bash', input: { command }, tool_use_id: 'c' })

test('the verdict stands unless the binary gives a reason to ask', async ($, on) => {
  answerWith(on, 0, QUIET)
  expect((await $.tool.check(call('rm -rf src'))).decision).toBe('allow')
})

test('a reason to ask becomes a question', async ($, on) => {
  answerWith(on, 0, { ...QUIET, denial: 'Deletes 2 files.' })
  expect(await $.tool.check(call('rm -rf src'))).toMatchObject({
    decision: 'ask',
    reason: 'Deletes 2 files.',
  })
})

test('a broken binary blocks nothing by default', async ($, on) => {
  answerWith(on, 1, {})
  expect((await $.tool.check(call('rm -rf src'))).decision).toBe('allow')
})
