import { expect, mock, test } from 'claude-code/testing'

import { answers, eventsOf, fails, standIn } from './stand-in'

const RUN = { command: 'protect-repo', args: 'acme/app' } as never

test('the command is registered, and the binary does not hold up the session', async ($, on) => {
  const clock = mock.clock(on)
  const calls = standIn(on, [answers()])
  const names: string[] = []
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  on('command.register', (_, e) => {
    names.push(e.name)
    return { value: { command: e.name } }
  })
  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  expect([names, eventsOf(calls)]).toEqual([['protect-repo'], []])
  await clock.advance(1)
  expect(eventsOf(calls)).toEqual(['refresh'])
})

test('the argument goes to the binary, and its answer comes back', async ($, on) => {
  const calls = standIn(on, [answers({ result: 'Protected acme/app' })])
  expect((await $.command.run(RUN)).text).toBe('Protected acme/app')
  expect(eventsOf(calls)).toEqual([{ protect: 'acme/app' }])
})

test('while the binary is missing, the command says so', async ($, on) => {
  standIn(on, [fails(75, 'repo-guard is installing\n')], { isInstalled: false })
  expect((await $.command.run(RUN)).text).toBe('repo-guard is installing')
})

test('half an emoji is replaced before it is sent', async ($, on) => {
  const calls = standIn(on, [answers()])
  await $.command.run({ command: 'protect-repo', args: 'a\ud83d' } as never)
  expect(eventsOf(calls)).toEqual([{ protect: 'a\ufffd' }])
})
