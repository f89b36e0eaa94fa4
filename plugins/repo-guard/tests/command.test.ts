import type { On, ProcessRunResult } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

function binaryAnswers(on: On, exitCode: number, stdout: string, stderr = '') {
  const events: unknown[] = []
  on('fs.exists', () => ({ value: true }))
  on('process.hookEnv', () => ({ value: {} }))
  on('process.run', (_, e) => {
    events.push(JSON.parse(e.init?.stdin ?? '').event)
    return { value: { exitCode, stdout, stderr } as ProcessRunResult }
  })
  return events
}

const REPLY = JSON.stringify({
  version: 1,
  view: { rows: [] },
  effects: [],
  result: 'Protected acme/app',
})
const RUN = { command: 'protect-repo', args: 'acme/app' } as never

test('the command is registered, and the binary is started without holding up the session', async ($, on) => {
  const clock = mock.clock(on)
  const events = binaryAnswers(on, 0, REPLY)
  const names: string[] = []
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  on('command.register', (_, e) => {
    names.push(e.name)
    return { value: { command: e.name } }
  })
  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  expect([names, events]).toEqual([['protect-repo'], []])
  await clock.advance(1)
  expect(events).toEqual([{}])
})

test('the argument goes to the binary, and its answer comes back', async ($, on) => {
  const events = binaryAnswers(on, 0, REPLY)
  expect((await $.command.run(RUN)).text).toBe('Protected acme/app')
  expect(events).toEqual([{ protect: 'acme/app' }])
})

test('while the binary is missing, the command says so', async ($, on) => {
  binaryAnswers(on, 75, '', 'repo-guard is installing\n')
  expect((await $.command.run(RUN)).text).toBe('repo-guard is installing')
})
