import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

import type { Run } from './stand-in'
import { answers, eventsOf, fails, standIn } from './stand-in'

const CALL = { tool: 'Bash', command: 'rm -rf src', tool_use_id: 'c' } as const
const TICKET = answers({ result: 'ticket' })

function inASession(on: On, runs: Run[]) {
  const clock = mock.clock(on)
  const logged: string[] = []
  const ran: string[] = []
  on('session.root', () => ({ value: '/app' }))
  on('session.cwd', () => ({ value: '/app/src' }))
  on('session.id', () => ({ value: 's' }))
  on('ui.log', (_, e) => {
    logged.push(e.text)
    return { value: undefined }
  })
  on('tool.run', (_, e) => {
    ran.push(e.tool_use_id)
    return { result: {} } as never
  })
  return { calls: standIn(on, runs), clock, logged, ran }
}

test('a command is announced before it runs, and its end is not waited for', async ($, on) => {
  const { calls, clock, ran } = inASession(on, [TICKET, answers()])
  await $.tool.run(CALL)
  expect(ran).toEqual(['c'])
  expect(eventsOf(calls)).toMatchObject([
    { cwd: '/app/src', action: { before: { command: 'rm -rf src' } } },
  ])
  await clock.advance(1)
  expect(eventsOf(calls)[1]?.action).toEqual({ after: 'ticket' })
})

test('a command that only reads has no second event', async ($, on) => {
  const { calls, clock } = inASession(on, [answers()])
  await $.tool.run(CALL)
  await clock.advance(1)
  expect(calls.requests.length).toBe(1)
})

test('with a broken binary commands run, and the person is told once', async ($, on) => {
  const { logged, ran } = inASession(on, [fails(1, 'broken')])
  await $.tool.run(CALL)
  await $.tool.run(CALL)
  expect(ran.length).toBe(2)
  expect(logged).toEqual(['commands cannot be undone for now. broken'])
})
