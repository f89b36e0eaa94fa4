import type { ProcessRunResult } from 'claude-code'
import { expect, test } from 'claude-code/testing'

test('the binary is started only when the limits move, and gets time for a switch', async ($, on) => {
  const timeouts: unknown[] = []
  on('fs.exists', () => ({ value: true }))
  on('process.hookEnv', () => ({ value: {} }))
  on('env.get', () => ({ value: undefined }))
  on('session.usage', () => ({ value: { rateLimits: [] } as never }))
  on('session.measure', (_, e) => ({ changed: e.changed }))
  on('process.run', (_, e) => {
    timeouts.push(e.init?.timeoutMs)
    const stdout = JSON.stringify({ version: 1, view: { rows: [] }, effects: [] })
    return { value: { exitCode: 0, stdout, stderr: '' } as ProcessRunResult }
  })
  for (const changed of ['context', 'rateLimits']) {
    await $.session.measure({ changed: [changed], context: { window: 1 }, rateLimits: [] } as never)
  }
  expect(timeouts).toEqual([20_000])
})
