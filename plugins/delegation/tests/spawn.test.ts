import type { On, ProcessRunResult } from 'claude-code'
import { expect, test } from 'claude-code/testing'

function binaryAnswers(on: On, exitCode: number, denial: string | null) {
  const events: unknown[] = []
  on('fs.exists', () => ({ value: true }))
  on('process.hookEnv', () => ({ value: {} }))
  on('process.run', (_, e) => {
    events.push(JSON.parse(e.init?.stdin ?? '').event)
    const stdout = JSON.stringify({ version: 1, view: { rows: [] }, effects: [], denial })
    return { value: { exitCode, stdout, stderr: '' } as ProcessRunResult }
  })
  on('agent.spawn', () => ({ model: 'haiku' }))
  return events
}

const IN_WORKFLOW = { prompt: 'job', workflow: { runId: 'wf_1', agentIndex: 1 } } as never

test('a workflow agent is refused with the words of the binary', async ($, on) => {
  const events = binaryAnswers(on, 0, 'The cap is 2')
  expect((await $.agent.spawn(IN_WORKFLOW)).deny).toBe('The cap is 2')
  expect(events).toEqual([{ kind: 'workflow_agent' }])
})

test('any other agent is left to the hook', async ($, on) => {
  const events = binaryAnswers(on, 0, 'The cap is 2')
  expect((await $.agent.spawn({ prompt: 'job' } as never)).deny).toBeUndefined()
  expect(events).toEqual([])
})
