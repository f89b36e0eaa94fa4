import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

import type { Run } from './stand-in'
import { answers, fails, standIn } from './stand-in'

const ASK = { tool: 'mcp__needs-you__ask', text: 'Which?' } as const

function inSession(on: On, run: Run) {
  mock.clock(on)
  on('session.id', () => ({ value: 's' }))
  on('session.cwd', () => ({ value: '/app' }))
  return standIn(on, [run])
}

test("the binary's answer is the tool's result", async ($, on) => {
  const calls = inSession(on, answers({ result: 'Pinned as #1.' }))
  expect((await $.tool.call(ASK)).result).toBe('Pinned as #1.')
  expect(calls.requests[0]?.event).toMatchObject({
    session: 's',
    action: { use_tool: { name: 'ask', arguments: { text: 'Which?' } } },
  })
})

test('the model is told when nothing was pinned', async ($, on) => {
  inSession(on, fails(1, 'broken'))
  expect((await $.tool.call(ASK)).deny).toBe('broken')
})
