import type { On, SessionUsage } from 'claude-code'
import type { Engine } from 'claude-code/testing'
import { expect, mock, test } from 'claude-code/testing'

import type { Reply } from '../hooks/protocol'
import type { Run } from './stand-in'
import { answers, fails, standIn } from './stand-in'

const BAND: Partial<Reply> = {
  view: {
    rows: [
      {
        segments: [
          { text: '5h 76%', tone: 'success', min_columns: 0, button: null },
          { text: ' resets 1h59m', tone: 'inactive', min_columns: 60, button: null },
        ],
        wraps: false,
      },
    ],
  },
  refresh_after_ms: 60_000,
}
const MEMORY = { first_session: 's' }
const DRAWS = answers(BAND, MEMORY)
const USAGE = {
  startedAt: 0,
  context: { tokens: 82_210, window: 1_000_000, breakdown: { autoCompactThreshold: 367_000 } },
  rateLimits: [{ kind: 'five_hour', percentUsed: 23.5 }],
} as SessionUsage

/** Starts a session whose binary does each of these runs in turn, and then repeats the last. */
async function start($: Engine, on: On, runs: Run[], isInstalled = true) {
  const calls = standIn(on, runs, { isInstalled })
  const clock = mock.clock(on)
  const toasts: string[] = []
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  on('session.measure', (_, e) => ({ changed: e.changed }))
  on('command.register', () => ({ value: { command: 'usage-why' } }))
  on('session.cwd', () => ({ value: '/' }))
  on('session.usage', () => ({ value: USAGE }))
  on('ui.toast', (_, e) => {
    toasts.push(e.text)
    return { value: undefined }
  })
  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  await clock.advance(1)
  return { calls, clock, toasts }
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
  await start($, on, [DRAWS])
  for (const surface of ['terminal', 'desktop'] as const) {
    expect(await band($, { bodyColumns: 60 }, surface)).toBe('5h 76% resets 1h59m')
    expect(await band($, { bodyColumns: 59 }, surface)).toBe('5h 76%')
  }
})

test('the band yields to a survey', async ($, on) => {
  await start($, on, [DRAWS])
  expect(await band($, { hasSurvey: true })).toBeUndefined()
})

test('options, usage and memory reach the binary', { options: { amber_at: 50 } }, async ($, on) => {
  const { calls, clock } = await start($, on, [DRAWS])
  await clock.advance(60_000)
  expect(calls.requests.length).toBe(2)
  expect(calls.requests[1]).toMatchObject({
    options: { amber_at: 50 },
    event: { refresh: { context: { autoCompactThreshold: 367_000 } } },
    memory: MEMORY,
  })
})

test('limits that move are sent at once, and a toast is shown', async ($, on) => {
  const amber = answers({ ...BAND, effects: [{ kind: 'toast', text: 'Claude 5h: 30% left.' }] })
  const { calls, toasts } = await start($, on, [DRAWS, amber])
  await $.session.measure({ context: { window: 1 }, rateLimits: [], changed: ['rateLimits'] })
  expect(calls.requests[1]).toMatchObject({ event: { refresh: { limits_moved: true } } })
  expect(toasts).toEqual(['Claude 5h: 30% left.'])
})

test('the band says that it is installing until the binary answers', async ($, on) => {
  const installing = fails(75, 'usage-band is installing\n')
  const { calls, clock } = await start($, on, [installing, DRAWS], false)
  expect(calls.programs[0]).toBe('sh')
  expect(await band($)).toBe('usage-band is installing')
  await clock.advance(1_000)
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a reply that is not JSON costs only this refresh', async ($, on) => {
  const { clock } = await start($, on, [{ exitCode: 0, stdout: '{', stderr: '' }, DRAWS])
  expect(await band($)).toMatch(/^usage-band is not running/)
  await clock.advance(60_000)
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a binary that crashes is soon handed to the launcher, which replaces a damaged one', async ($, on) => {
  const { calls, clock } = await start($, on, [fails(139), DRAWS])
  await clock.advance(1_000)
  expect(calls.programs.map(program => program === 'sh')).toEqual([false, true])
  expect(await band($)).toBe('5h 76% resets 1h59m')
})

test('a disabled plugin starts nothing', { options: { enabled: false } }, async ($, on) => {
  const { calls } = await start($, on, [DRAWS])
  expect(calls.requests).toEqual([])
})
