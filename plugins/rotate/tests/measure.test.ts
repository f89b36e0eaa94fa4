import { expect, test } from 'claude-code/testing'

import { answers, standIn } from './stand-in'

test('the binary is started only when the limits move, and gets time to switch', async ($, on) => {
  const calls = standIn(on, [answers()])
  on('env.get', () => ({ value: undefined }))
  on('session.usage', () => ({ value: { rateLimits: [] } as never }))
  on('session.measure', (_, e) => ({ changed: e.changed }))
  for (const changed of ['context', 'rateLimits']) {
    await $.session.measure({ changed: [changed], context: { window: 1 }, rateLimits: [] } as never)
  }
  expect(calls.timeouts).toEqual([20_000])
})
