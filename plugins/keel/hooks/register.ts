import type { EngineInterface, Register } from 'claude-code'

const DEFAULT_CLEANUP_DAYS = 30
const TIMEOUT_MS = 120_000

async function report($: EngineInterface): Promise<string> {
  const settings = await $.settings.read()
  const enabled = Object.entries(settings.enabledPlugins ?? {}).filter(([, isOn]) => isOn === true)
  const names = enabled.flatMap(([id]) => id.match(/^(?!keel@)([a-z-]+)@keel$/)?.[1] ?? [])
  const script = `${$.plugin.root}/scripts/doctor.sh`
  const { stdout } = await $.process.run(['sh', script, ...names.sort()], { timeoutMs: TIMEOUT_MS })
  const days = settings.cleanupPeriodDays ?? DEFAULT_CLEANUP_DAYS
  return (
    `${names.length} plugins\n${stdout}\n` +
    `Claude Code deletes transcripts after ${days} days. Such a session can no longer be resumed ` +
    'or searched, and only the usage that usage-band has already read is kept. ' +
    'cleanupPeriodDays in settings.json changes that.'
  )
}

// The skill of this name only lists the command. This answers in its place, with no model request.
export const register: Register = on => {
  on('command.run', { command: 'keel:doctor' }, async $ => {
    return { text: await report($), isTextDisplayOnly: true }
  })
}
