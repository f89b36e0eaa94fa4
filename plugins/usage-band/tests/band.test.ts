import type { On, ProcessRunResult, SessionUsage } from 'claude-code'
import type { Engine } from 'claude-code/testing'
import { expect, mock, test } from 'claude-code/testing'

const REPLY = {
  version: 1,
  view: {
    rows: [
      {
        segments: [
          { text: '5h 76%', tone: 'success', min_columns: 0, button: null },
          { text: ' resets 1h59m', tone: 'inactive', min_columns: 60, button: null },
        ],
      },
    ],
  },
  effects: [],
  refresh_after_ms: 60_000,
  memory: { first_session: 's' },
}
const USAGE = {
  startedAt: 0,
  context: { tokens: 82_210, window: 1_000_000, breakdown: { autoCompactThreshold: 367_000 } },
  rateLimits: [{ kind: 'five_hour', percentUsed: 23.5 }],
} as SessionUsage
const exited = (exitCode: number, stdout: string, stderr = '') =>
  ({ exitCode, stdout, stderr }) as ProcessRunResult
const answered = (reply: object) => exited(0, JSON.stringify(reply))

/** Starts a session whose binary gives these results in turn, then repeats the last. */
async function start($: Engine, on: On, results: ProcessRunResult[], isInstalled = true) {
  const world = {
    calls: [] as { program?: string; request: unknown }[],
    toasts: [] as string[],
    clock: mock.clock(on),
  }
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  on('session.measure', (_, e) => ({ changed: e.changed }))
  on('command.register', () => ({ value: { command: 'usage-why' } }))
  on('session.usage', () => ({ value: USAGE }))
  on('fs.exists', () => ({ value: isInstalled }))
  on('process.hookEnv', () => ({ value: {} }))
  on('ui.toast', (_, e) => {
    world.toasts.push(e.text)
    return { value: undefined }
  })
  on('process.run', (_, e) => {
    world.calls.push({ program: e.argv[0], request: JSON.parse(e.init?.stdin ?? '') })
    return { value: results[Math.min(world.calls.length, results.length) - 1] as ProcessRunResult }
  })
  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  await world.clock.advance(1)
  return world
}

async function band($: Engine, props = {}, surface: 'terminal' | 'desktop' = 'terminal') {
  const ui = await $.ui.mount({
    plugin: 'usage-band',
    surface,
    component: 'AbovePrompt',
    props: {
      hasSurvey: false,
      isCollapsed: false,
      isWorking: false,
      maxRows: 5,
      bodyColumns: 100,
      scroll: { offset: 0, bodyRows: 5 },
      view: {},
      ...props,
    },
  })
  const text = (await ui.find({ type: 'Text' }))?.text
  await ui.unmount()
  return text
}

test('segments give way as the band narrows, on every surface', async ($, on) => {
  await start($, on, [answered(REPLY)])
  for (const surface of ['terminal', 'desktop'] as const) {
    expect(await band($, { bodyColumns: 60 }, surface)).toBe('5h 76% resets 1h59m')
    expect(await band($, { bodyColumns: 59 }, surface)).toBe('5h 76%')
  }
})

test('the band yields to a survey', async ($, on) => {
  await start($, on, [answered(REPLY)])
  expect(await band($, { hasSurvey: true })).toBeUndefined()
})

test('options, usage and memory reach the binary', { options: { amber_at: 50 } }, async ($, on) => {
  const { calls, clock } = await start($, on, [answered(REPLY)])
  await clock.advance(60_000)
  expect(calls.length).toBe(2)
  expect(calls[1]?.request).toMatchObject({
    options: { amber_at: 50 },
    event: { context: { autoCompactThreshold: 367_000 } },
    memory: REPLY.memory,
  })
})

test('limits that move are sent at once, and a toast is shown', async ($, on) => {
  const amber = { ...REPLY, effects: [{ kind: 'toast', text: 'Claude 5h: 30% left.' }] }
  const { calls, toasts } = await start($, on, [answered(REPLY), answered(amber)])
  await $.session.measure({ context: { window: 1 }, rateLimits: [], changed: ['rateLimits'] })
  expect(calls[1]?.request).toMatchObject({ event: { limits_moved: true } })
  expect(toasts).toEqual(['Claude 5h: 30% left.'])
})

test('the band says that it is installing until the binary answers', async ($, on) => {
  const installing = exited(75, '', 'usage-band is installing\n')
  const { calls, clock } = await start($, on, [installing, answered(REPLY)], false)
  expect(calls[0]?.program).toBe('sh')
  expect(await band($)).toBe('usage-band is installing')
  await clock.advance(1_000)
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a reply that is not JSON costs only this refresh', async ($, on) => {
  const { clock } = await start($, on, [exited(0, '{'), answered(REPLY)])
  expect(await band($)).toMatch(/^usage-band is not running/)
  await clock.advance(60_000)
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a binary that crashes is soon handed to the launcher, which replaces a damaged one', async ($, on) => {
  const { calls, clock } = await start($, on, [exited(139, ''), answered(REPLY)])
  await clock.advance(1_000)
  expect(calls.map(call => call.program === 'sh')).toEqual([false, true])
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a disabled plugin starts nothing', { options: { enabled: false } }, async ($, on) => {
  const { calls } = await start($, on, [answered(REPLY)])
  expect(calls).toEqual([])
})
