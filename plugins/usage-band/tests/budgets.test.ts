import type { On } from 'claude-code'
import type { Engine } from 'claude-code/testing'
import { expect, mock, test } from 'claude-code/testing'

import type { Run } from './stand-in'
import { answers, fails, standIn } from './stand-in'

const STEP = { turnId: 't', index: 0, model: 'claude-haiku-4-5', messageCount: 1 }
const SET_BUDGET = { command: 'budget', args: 'session 1' } as never

/** The person gives `answer` to any question. */
function inSession(on: On, runs: Run[], answer = '') {
  const seen = { requests: 0, questions: [] as string[], calls: standIn(on, runs) }
  mock.clock(on)
  on('session.cwd', () => ({ value: '/' }))
  on('session.usage', () => ({
    value: { startedAt: 0, context: { window: 200_000 }, rateLimits: [] },
  }))
  on('tool.call', { tool: 'AskUserQuestion' }, (_, e) => {
    const question = e.questions[0]?.question ?? ''
    seen.questions.push(question)
    return { result: { questions: e.questions, answers: { [question]: answer } } }
  })
  on('turn.step', async function* () {
    seen.requests += 1
    yield { kind: 'stop', stopReason: 'end_turn', usage: null }
    return { ...STEP, answer: 'Sent.', toolUses: [], stopReason: 'end_turn', usage: null }
  })
  return seen
}

async function step($: Engine) {
  const stream = $.turn.step(STEP)
  for (let piece = await stream.next(); ; piece = await stream.next()) {
    if (piece.done) {
      return piece.value.answer
    }
  }
}

test('with no budget, a request starts no process', async ($, on) => {
  const seen = inSession(on, [answers()])
  expect(await step($)).toBe('Sent.')
  expect(seen.calls.requests).toEqual([])
})

test('a denial ends the turn with no request', async ($, on) => {
  const seen = inSession(on, [answers({ result: 'Set.' }), answers({ denial: 'Spent.' })])
  await $.command.run(SET_BUDGET)
  expect(await step($)).toBe('Spent.')
  expect(seen.requests).toBe(0)
})

for (const [answer, requests] of [
  ['Stop', 0],
  ['Go on without budgets', 1],
] as const) {
  test(`with a broken binary the person is asked, and says: ${answer}`, async ($, on) => {
    const seen = inSession(on, [answers({ result: 'Set.' }), fails(1, 'broken')], answer)
    await $.command.run(SET_BUDGET)
    await step($)
    expect(seen.questions).toEqual(['usage-band cannot check your budgets (broken). Go on?'])
    expect(seen.requests).toBe(requests)
  })
}
