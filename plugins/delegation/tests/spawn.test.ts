import { expect, test } from 'claude-code/testing'

import { answers, eventsOf, standIn } from './stand-in'

const IN_WORKFLOW = { prompt: 'job', workflow: { runId: 'wf_1', agentIndex: 1 } } as never
const REFUSES = [answers({ denial: 'The cap is 2' })]

test('a workflow agent is refused with the words of the binary', async ($, on) => {
  const calls = standIn(on, REFUSES)
  on('agent.spawn', () => ({ model: 'haiku' }))
  expect((await $.agent.spawn(IN_WORKFLOW)).deny).toBe('The cap is 2')
  expect(eventsOf(calls)).toEqual(['workflow_agent'])
})

test('any other agent is left to the hook', async ($, on) => {
  const calls = standIn(on, REFUSES)
  on('agent.spawn', () => ({ model: 'haiku' }))
  expect((await $.agent.spawn({ prompt: 'job' } as never)).deny).toBeUndefined()
  expect(eventsOf(calls)).toEqual([])
})
