import { expect, test } from 'claude-code/testing'

import { answers, eventsOf, fails, standIn } from './stand-in'

const run = (name: string) => ({ command: `smartzone:${name}`, args: '' }) as never

test('each command is answered by the binary', async ($, on) => {
  const done = answers({ result: 'Done.' })
  const calls = standIn(on, [done, done, done])
  for (const name of ['recover', 'pick-up', 'dismiss']) {
    expect((await $.command.run(run(name))).text).toBe('Done.')
  }
  expect(eventsOf(calls)).toEqual(['recover', 'pick_up', 'dismiss'])
})

test('while the binary is missing, a command says so', async ($, on) => {
  standIn(on, [fails(75, 'smartzone is installing\n')], { isInstalled: false })
  expect((await $.command.run(run('recover'))).text).toBe('smartzone is installing')
})
