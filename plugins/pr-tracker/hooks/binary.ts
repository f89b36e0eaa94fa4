// How a mod reaches its binary: started for one request, or held open for many.

import type { Child, EngineInterface } from 'claude-code'

import type { Response } from './protocol'

const NAME = 'pr-tracker'
const BINARY = 'pr-tracker-0.2.0'
/** The launcher's exit code while the binary is being downloaded or built. */
const STILL_INSTALLING = 75
const PIECE_LENGTH = 1_000_000
const PIECE = new RegExp(`.{1,${PIECE_LENGTH}}`, 'gsu')

export type Binary = {
  timeoutMs: number
  /** The binary stays open between requests, which saves starting a process for each. */
  isHeld: boolean
  /** It draws nothing, and needs no variable that can change. That spares calls on `$`. */
  isQuick: boolean
  /** The open process, and the environment that it was started with. */
  held?: { token: Child; env: Record<string, string> }
  /** It was started directly and gave no response. The launcher replaces one that is damaged. */
  needsLauncher: boolean
}

/** The binary gave no response. */
export type Silence = { cause: string; isLikelyToPass: boolean }

class Timeout extends Error {}

/** Sends one request, which is one line of JSON. */
export async function exchange(
  $: EngineInterface,
  binary: Binary,
  request: string,
): Promise<Response | Silence> {
  try {
    const native = `${$.plugin.root}/.native/${BINARY}`
    const env = (binary.isQuick && binary.held?.env) || (await $.process.hookEnv())
    if (binary.isHeld && !binary.needsLauncher) {
      const response = await askHeld($, binary, native, env, request)
      if (response !== undefined) {
        return response
      }
    }
    return await runOnce($, binary, native, env, request)
  } catch (error) {
    const cause = `${NAME} is not running: ${String(error)}`
    return { cause, isLikelyToPass: binary.needsLauncher }
  }
}

async function isInPlace($: EngineInterface, native: string): Promise<boolean> {
  return (await $.fs.exists(native)) || (await $.fs.exists(`${native}.exe`))
}

function launcher(root: string): string[] {
  const script = `${root}/bin/${NAME}`
  if (root.startsWith('/')) {
    return ['sh', script]
  }
  // Windows has no sh on PATH.
  return ['cmd.exe', '/d', '/c', 'call', `${script.replaceAll('/', '\\')}.cmd`]
}

async function runOnce(
  $: EngineInterface,
  binary: Binary,
  native: string,
  env: Record<string, string>,
  request: string,
): Promise<Response | Silence> {
  const isDirect = !binary.needsLauncher && (await isInPlace($, native))
  const program = isDirect ? [native] : launcher($.plugin.root)
  // The launcher would otherwise trust a binary that it has once seen to run.
  const fullEnv = binary.needsLauncher ? { ...env, KEEL_RECHECK: '1' } : env
  // This stays set if the call below throws or fails.
  binary.needsLauncher = isDirect
  const { exitCode, stdout, stderr } = await $.process.run([...program, 'mod'], {
    stdin: request,
    env: fullEnv,
    timeoutMs: binary.timeoutMs,
  })
  if (exitCode !== 0) {
    const cause = stderr.trim().split('\n').at(-1) || `${NAME} stopped without saying why`
    return { cause, isLikelyToPass: isDirect || exitCode === STILL_INSTALLING }
  }
  const response = JSON.parse(stdout) as Response
  binary.needsLauncher = false
  return response
}

/**
 * Returns undefined if the held process is not there or has ended. The request is then sent again
 * to a new one, so the events of a mod that holds its binary must be safe to repeat.
 */
async function askHeld(
  $: EngineInterface,
  binary: Binary,
  native: string,
  env: Record<string, string>,
  request: string,
): Promise<Response | undefined> {
  // The environment holds the session's id, which `/clear` changes.
  if (binary.held?.env !== env && JSON.stringify(binary.held?.env) !== JSON.stringify(env)) {
    release($, binary)
  }
  try {
    if (binary.held === undefined) {
      if (!(await isInPlace($, native))) {
        return undefined
      }
      const { token } = await $.process.open({ argv: [native, 'mod', '--held'], env })
      binary.held = { token, env }
    }
    const line = await within($, binary.timeoutMs, roundTrip($, binary.held.token, request))
    return JSON.parse(line) as Response
  } catch (error) {
    // A late response must not be taken for that of the next request.
    release($, binary)
    if (error instanceof Timeout) {
      throw error
    }
    return undefined
  }
}

async function roundTrip($: EngineInterface, token: Child, request: string): Promise<string> {
  for (const text of pieces(`${request}\n`)) {
    await $.process.send({ token, text })
  }
  let line = ''
  while (!line.endsWith('\n')) {
    const piece = await $.process.read({ token })
    if ('exit' in piece) {
      throw new Error('it has ended')
    }
    if (piece.stream === 'stdout' && 'text' in piece) {
      line += piece.text
    }
  }
  return line
}

/** Claude Code takes at most 4 MiB in one write. No piece ends in half an emoji. */
function pieces(text: string): string[] {
  return text.length <= PIECE_LENGTH ? [text] : (text.match(PIECE) ?? [])
}

function within<T>($: EngineInterface, ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = $.clock.after(ms, () => reject(new Timeout(`no answer within ${ms} ms`)))
    work.then(resolve, reject).finally(() => timer.cancel())
  })
}

function release($: EngineInterface, binary: Binary): void {
  if (binary.held !== undefined) {
    // This fails only for a process that has already ended.
    $.process.close({ token: binary.held.token }).catch(() => undefined)
    binary.held = undefined
  }
}
