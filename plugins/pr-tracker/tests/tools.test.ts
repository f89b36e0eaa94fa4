import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

import { rowOf } from '../hooks/draw'
import type { Run } from './stand-in'
import { answers, fails, standIn } from './stand-in'

const URL = 'https://github.com/acme/app/pull/7'
const ROW = rowOf('app#7', 'text', false)

/** Every command prints its last word. */
function inSession(on: On, run: Run) {
  mock.clock(on)
  on('session.id', () => ({ value: 's' }))
  on('session.cwd', () => ({ value: '/app' }))
  on('tool.call', { tool: 'Bash' }, (_, e) => {
    const text = e.command.split(' ').at(-1) ?? ''
    return { result: { stdout: text, stderr: '', interrupted: false }, text }
  })
  return standIn(on, [run])
}

test('a push starts a process only once there is a pull request', async ($, on) => {
  const calls = inSession(on, answers({ view: { rows: [ROW] } }))
  for (const command of ['git push', `gh pr create ${URL}`, 'ls', 'git push -f']) {
    await $.tool.call({ tool: 'Bash', command })
  }
  expect(calls.requests.map(request => request.event.action)).toEqual([
    { used: { tool: 'Bash', command: `gh pr create ${URL}`, output: URL } },
    { used: { tool: 'Bash', command: 'git push -f', output: '-f' } },
  ])
})

test("a broken binary leaves the tool's result alone", async ($, on) => {
  inSession(on, fails(1, 'broken'))
  const { result } = await $.tool.call({ tool: 'Bash', command: `gh pr create ${URL}` })
  expect(result).toEqual({ stdout: URL, stderr: '', interrupted: false })
})
