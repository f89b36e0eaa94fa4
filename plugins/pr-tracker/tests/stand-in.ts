// A stand-in for the plugin's binary, as `claude plugin test` can start no process.

import type { On } from 'claude-code'

import type { ModEvent, Reply, Response } from '../hooks/protocol'

/** What one run of the binary does. */
export type Run = { exitCode: number; stdout: string; stderr: string }

export type Request = { options: object; memory: unknown; event: ModEvent }

/** What the mod has asked of the stand-in so far. */
export type Calls = {
  requests: Request[]
  /** For each request, the program that was started, or `held` if none was. */
  programs: string[]
  timeouts: (number | undefined)[]
  /** How many processes were opened to be held. */
  opened: number
}

const SILENT: Reply = {
  view: { rows: [] },
  pane: null,
  effects: [],
  result: null,
  denial: null,
  refresh_after_ms: null,
}

export function answers(reply: Partial<Reply> = {}, memory: unknown = null): Run {
  const response: Response = { answer: { reply: { ...SILENT, ...reply }, memory } }
  return { exitCode: 0, stdout: `${JSON.stringify(response)}\n`, stderr: '' }
}

export function fails(exitCode: number, stderr = ''): Run {
  return { exitCode, stdout: '', stderr }
}

/** The binary does each of `runs` in turn, and then repeats the last. */
export function standIn(on: On, runs: Run[], { isInstalled = true } = {}): Calls {
  const calls: Calls = { requests: [], programs: [], timeouts: [], opened: 0 }
  const latestRun = () => runs[Math.min(calls.requests.length, runs.length) - 1] as Run

  on('fs.exists', () => ({ value: isInstalled }))
  on('process.hookEnv', () => ({ value: {} }))
  on('process.run', (_, e) => {
    calls.requests.push(JSON.parse(e.init?.stdin ?? ''))
    calls.programs.push(e.argv[0] ?? '')
    calls.timeouts.push(e.init?.timeoutMs)
    return { value: latestRun() as never }
  })
  on('process.open', () => {
    calls.opened += 1
    return { value: {} }
  })
  on('process.send', (_, e) => {
    calls.requests.push(JSON.parse(e.text))
    calls.programs.push('held')
    return { value: undefined }
  })
  on('process.read', () => {
    const { exitCode, stdout } = latestRun()
    const piece = exitCode === 0 ? { stream: 'stdout', text: stdout } : { exit: { code: exitCode } }
    return { value: piece as never }
  })
  on('process.close', () => ({ value: undefined }))
  return calls
}

export function eventsOf(calls: Calls): ModEvent[] {
  return calls.requests.map(request => request.event)
}
