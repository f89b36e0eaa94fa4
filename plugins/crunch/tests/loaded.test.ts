import { expect, mock, test } from 'claude-code/testing'

import { answers, eventsOf, standIn } from './stand-in'

test('the binary hears once that the mod has loaded', async ($, on) => {
  const clock = mock.clock(on)
  on('session.start', (_, e) => e as never)
  const calls = standIn(on, [answers()])
  await $.session.start({ cwd: '/app', surface: 'terminal', isInteractive: true })
  await clock.advance(120_000)
  expect(eventsOf(calls)).toEqual(['loaded'])
})
