import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

import type { Run } from './stand-in'
import { answers, fails, standIn } from './stand-in'

const CALL = { tool: 'Bash', input: { command: 'rm -rf src' }, tool_use_id: 'c' }
const ASKS = answers({ denial: 'Deletes 2 files.' })

function whereAllIsAllowed(on: On, runs: Run[]) {
  mock.clock(on)
  on('session.cwd', () => ({ value: '/app' }))
  on('ui.open', () => ({ value: { isPlaced: true } }))
  on('tool.check', () => ({ decision: 'allow' }))
  return standIn(on, runs)
}

test('the verdict stands unless the binary gives a reason to ask', async ($, on) => {
  whereAllIsAllowed(on, [answers()])
  expect((await $.tool.check(CALL)).decision).toBe('allow')
})

test('a reason to ask becomes a question', async ($, on) => {
  whereAllIsAllowed(on, [ASKS])
  expect(await $.tool.check(CALL)).toMatchObject({ decision: 'ask', reason: 'Deletes 2 files.' })
})

test('a broken binary blocks nothing by default', async ($, on) => {
  whereAllIsAllowed(on, [fails(1, 'broken')])
  expect((await $.tool.check(CALL)).decision).toBe('allow')
})

test('one process answers every call', async ($, on) => {
  const calls = whereAllIsAllowed(on, [answers()])
  await $.tool.check(CALL)
  await $.tool.check(CALL)
  expect([calls.opened, calls.programs]).toEqual([1, ['held', 'held']])
})

test('a held process that has ended costs no call its answer', async ($, on) => {
  const calls = whereAllIsAllowed(on, [fails(1), ASKS])
  expect((await $.tool.check(CALL)).decision).toBe('ask')
  expect((await $.tool.check(CALL)).decision).toBe('ask')
  expect(calls.programs.map(program => program === 'held')).toEqual([true, false, true])
  expect(calls.opened).toBe(2)
})
